"""Makes programs of the snippets in C and C++. All fragments of C++ share one, which is quicker."""

import os
import re
import threading

from tests.support.projects import BUILD, ROOT, run

COMPILERS = {
    "c": [os.environ.get("CC", "cc"), "-std=c99"],
    "cpp": [os.environ.get("CXX", "c++"), "-std=c++20"],
}
FLAGS = ["-Wall", "-Wpedantic", "-Werror", "-Wno-unused", f"-I{ROOT}/runtime/include"]

# What a fragment may take for granted.
C_PRELUDE = "#include <gems/c_api.h>\n#include <stdio.h>\n"
CPP_PRELUDE = """\
#include <gems/gems.h>
#include <fstream>
#include <iostream>
#include <sstream>
namespace tl = gems::tl;
"""
CPP_MAIN = """\
int main(int, char** words) try {
  fragments[std::stoi(words[1])]();
} catch (const gems::Error& error) {
  std::cout << error.what() << '\\n';
  return 1;
}
"""

INCLUDE = re.compile(r"^#include .*", re.MULTILINE)
FUNCTION = re.compile(r'^\w[^=(\n]*[ *&]\w+\([^;{\["]*\) \{\n.*?^\}\n', re.MULTILINE | re.DOTALL)


def located(block, text, skipped=""):
    """So that the compiler's errors name the page."""
    lines = skipped.count("\n")
    return f'#line {block.line + lines} "{block.page}"\n{text}'


def split(step):
    """A fragment's includes; its declarations, which end with a function; and its statements."""
    includes = declarations = statements = ""
    for block in step.blocks:
        includes += "".join(f"{line}\n" for line in INCLUDE.findall(block.text))
        text = INCLUDE.sub("", block.text)
        end = max((function.end() for function in FUNCTION.finditer(text)), default=0)
        declarations += located(block, text[:end])
        statements += located(block, text[end:], skipped=text[:end])
    return includes, declarations, statements


def is_whole(step):
    return "int main(" in step.text


def source_alone(step):
    if is_whole(step):
        return located(step.blocks[0], step.text)
    includes, declarations, statements = split(step)
    return f"{C_PRELUDE}{includes}{declarations}int main(void) {{\n{statements}}}\n"


def source_together(steps):
    head, body = CPP_PRELUDE, ""
    for i, step in enumerate(steps):
        includes, declarations, statements = split(step)
        head += includes
        body += f"namespace fragment_{i} {{\n{declarations}void run() {{\n{statements}}}\n}}\n"
    table = ", ".join(f"fragment_{i}::run" for i in range(len(steps)))
    return f"{head}{body}void (*const fragments[])() = {{{table}}};\n{CPP_MAIN}"


class Programs:
    """Builds each when it is first asked for. Any thread may ask."""

    def __init__(self, folder, steps):
        self.folder = folder
        self.fragments = [step for step in steps if step.kind == "cpp" and not is_whole(step)]
        self.shared = None
        self.lock = threading.Lock()

    def command(self, step):
        if step not in self.fragments:
            return [self.build(re.sub(r"\W", "_", str(step)), step.kind, source_alone(step))]
        with self.lock:
            if not self.shared:
                self.shared = self.build("fragments", "cpp", source_together(self.fragments))
        return [self.shared, self.fragments.index(step)]

    def build(self, name, language, text):
        compiler = COMPILERS[language]
        (self.folder / f"{name}.{language}").write_text(text)
        # By relative names, so that ccache finds the last run's.
        run("env", "-C", self.folder, "ccache", *compiler, *FLAGS, "-c", f"{name}.{language}")
        libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lgems", "-lm"]
        run(compiler[0], self.folder / f"{name}.o", *libraries, "-o", self.folder / name)
        return self.folder / name
