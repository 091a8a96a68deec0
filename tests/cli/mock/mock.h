// A plug-in for the command's tests: three simulated devices whose memory the host cannot read,
// and whose work is done only when someone waits for it. Words in the variable MOCK change it:
//
//   announce     starting the driver is told on standard error
//   unplugged    the detection hook and the driver find no device
//   native       the driver runs no kernels
//   deaf         the second device ignores what is copied to it
//   idle, trap   kernels do nothing; they fail, which shows only when they are waited for
//   slow         a kernel takes 0.2 s
//   plain, faulty, outside, stale   add the implementations and operators of operators.c
#ifndef TESTS_CLI_MOCK_MOCK_H
#define TESTS_CLI_MOCK_MOCK_H

#include <gems/plugin.h>

extern const gems_host* services;

bool mock_is(const char* word);

/// Does all the queued work, and gives the host's address for one of the device.
void* mapped(void* address);

void add_operators(gems_plugin* plugin);

#endif
