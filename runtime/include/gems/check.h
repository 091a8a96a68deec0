// Conformance: every implementation on a device, against the operator's reference.
#pragma once
