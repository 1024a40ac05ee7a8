"""What `cbench new library` writes, built and run as its own instructions say."""

import re
import shlex
import shutil
import struct
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import NODE_MODULES, ROOT, frames, needs

from cbench.check import search
from cbench.cli.commands.new import LIBRARIES
from cbench.cli.main import main
from cbench.core.frame import with_parts
from cbench.core.shell import command_line
from cbench.harness.advice.library_snippets import library_lines
from cbench.harness.workloads import choose_workload
from cbench.libcbench.forms import zig

STRICT = "-Wall -Wextra -Werror"
ZIG = Path(pytest.__file__).parent.parent / "ziglang"
TOOLS = {"cpp": ["c++"], "csharp": ["mcs", "mono"], "js": ["node", ZIG], "lua": ["love", "luajit"]}
EXAMPLE = """\
frame 1: rows 0 and 1
  100 meets 200
frame 2: rows 0 and 2
  100 meets 300
  100 leaves 200
in the box: 2
in the circle: 1
the ray hits row 1 at 0.25
row 2 is 3 away
row 0 is 7 away
the ball slides to 12, -2
other rocks in reach: 1
"""
IN_LUA = """\
frame 1: the ship and one rock
  the ship meets one rock
frame 2: the ship and another rock
  the ship meets another rock
  the ship leaves one rock
in the box: 2
in the circle: 1
the ray hits one rock at 0.25
another rock is 3 away
the ship is 7 away
the ball slides to 12, -2
other rocks in reach: 1
"""


def only(*languages):
    """The tests of one form share a process, so that it is built once."""
    cases = [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in languages]
    return pytest.mark.parametrize("lang", cases)


def run(folder, *commands):
    """The last command's output. Optimising would take minutes, so it is left out."""
    for command in commands:
        words = shlex.split(command.replace("-O3", STRICT))
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def built():
    """By language, the form's folder, what its example printed, and the steps that check it."""
    return {}


@pytest.fixture
def folder(lang, built, tmp_path_factory):
    needs(*TOOLS[lang])
    if lang not in built:
        place = tmp_path_factory.mktemp("game") / "libs/cbench"
        done = CliRunner().invoke(main, ["new", "library", str(place), "--lang", lang])
        assert done.exit_code == 0, done.output
        shutil.copytree(ROOT / "tests/libcbench/forms", place, dirs_exist_ok=True)
        example, check = (
            re.findall(r"(?m)^  (?!cd )(.*)", part) for part in done.output.split("To check")
        )
        built[lang] = place, run(place, *example), check
    return built[lang][0]


@only(*LIBRARIES)
def test_the_example_runs_and_has_the_licence_beside_it(lang, folder, built):
    assert built[lang][1] == (IN_LUA if lang == "lua" else EXAMPLE)
    assert (folder / "LICENSE-cbench.txt").read_bytes() == (ROOT / "LICENSE").read_bytes()


@pytest.mark.slow(but="js")
@only(*LIBRARIES)
def test_it_passes_check(lang, folder, built, briefly, monkeypatch):
    *builds, check = built[lang][2]
    for build in builds:
        run(folder, build)
    monkeypatch.chdir(folder)
    assert search.check(search.Request(shlex.split(check)[-1]), None).ok


@only(*LIBRARIES)
def test_errors_are_the_languages_own_and_leave_the_frame_as_it_was(lang, folder):
    commands = {
        "cpp": [f"c++ {STRICT} -o checks checks.cpp cbench.o", "./checks"],
        "csharp": ["mcs Checks.cs Cbench.cs", "mono Checks.exe"],
        "js": ["node checks.mjs"],
        "lua": ["luajit checks.lua"],
    }
    *errors, answers = run(folder, *commands[lang]).splitlines()
    causes = ["holds no object", "min above its max", "twice", "Give", "layer", "k is 0"]
    if lang == "lua":
        causes[:3] = "Add it first", "object 1 holds", "objects 1 and 2 are the same"
    for error, cause in zip(errors, causes, strict=True):
        assert cause in error
    assert answers == f"14 3 3 {2**41 + 2}"


# Each form plays the same small platform game, a change at a time, and prints this.
PLATFORM_GAME = """\
slide 30 92: floor slide 0 -1
stop 18 92: floor stop 0 -1
bounce 30 72: floor bounce 0 -1
up through 50 20: coin pass 0 1
down onto 50 42: coin pass 0 -1 ledge one-way 0 -1
walls: ledge floor
all: player ledge floor
above: coin
ray: coin 0 -1
boxcast: ledge 0.25
circlecast: floor 0.5
nearest: coin
began 1, then 0, ended 1
pairs: floor player, player late
"""


@only(*LIBRARIES)
def test_one_change_at_a_time(lang, folder):
    commands = {
        "cpp": [f"c++ {STRICT} -o platforms platforms.cpp cbench.o", "./platforms"],
        "csharp": ["mcs Platforms.cs Cbench.cs", "mono Platforms.exe"],
        "js": ["node platforms.mjs"],
        "lua": ["luajit platforms.lua"],
    }
    assert run(folder, *commands[lang]) == PLATFORM_GAME


@only("lua")
def test_the_manuals_example_runs(lang, folder):
    (code,) = re.findall(r"(?s)```lua\n(.*?)```", (ROOT / "docs/libcbench.md").read_text("utf-8"))
    (folder.parent.parent / "manual.lua").write_text(f'{code}print("done")')
    assert run(folder.parent.parent, "luajit manual.lua") == "done\n"


@pytest.mark.slow
@pytest.mark.xdist_group("csharp")
def test_it_drops_into_a_dotnet_project_with_nullable_types(cbench, write):
    needs("dotnet")
    run(".", "dotnet new console -o game")
    project = Path("game/game.csproj")
    assert "<Nullable>enable" in project.read_text("utf-8-sig")
    with chdir("game"):
        printed = cbench("new library libs/cbench --lang csharp").out
    line = re.search(r"<Import\s+Project.*/>", printed)[0]
    project.write_text(project.read_text("utf-8-sig").replace("</Project>", f"{line}</Project>"))
    shutil.copy(ROOT / "tests/libcbench/forms/Platforms.cs", "game/Program.cs")
    assert run("game", "dotnet build -warnaserror", "dotnet run --no-build") == PLATFORM_GAME


@pytest.mark.slow
@pytest.mark.xdist_group("lua")
def test_zig_builds_the_native_library_for_every_system(cbench):
    needs(ZIG, "luajit")
    cbench("new library game --lang lua --dims 2 --system all")
    assert Path("game/cbench.dll").read_bytes().startswith(b"MZ")
    both = Path("game/libcbench.dylib").read_bytes()
    assert struct.unpack_from(">2I", both) == (0xCAFEBABE, 2)
    for processor, _, start, size, _ in struct.iter_unpack(">5I", both[8:48]):
        assert struct.unpack_from("<2I", both, start) == (0xFEEDFACF, processor)
        assert b"_cb_slide" in both[start : start + size]
    assert b"cb_slide\0" in Path("game/cbench.dll").read_bytes()
    assert run("game", "luajit main.lua") == IN_LUA


def test_a_copy_for_2d_says_so_when_it_is_asked_for_3d(cbench, write):
    needs("c++")
    cbench("new library game --lang cpp --dims 2")
    write("game/solid.cpp", '#include "cbench.h"\ncb::Broadphase<3> broadphase;')
    run("game", f"c++ -std=c++17 {STRICT} -fsyntax-only check/adapter.cpp")
    assert '"dims=2 ' in Path("game/check/adapter.cpp").read_text("utf-8")
    command = ["c++", "-std=c++17", "-fsyntax-only", "game/solid.cpp"]
    assert (
        "for 2D only" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
    )


AROUND_PASTED_LINES = {
    "cpp": (
        "#include <cstdio>\n{first}\n"
        'void collide(int a, int b) {{ printf("%d %d", a, b); }}\n'
        "int main() {{ std::vector<cb::Broadphase<2>::Box> boxes(3); std::vector<int64_t> ids;\n"
        "std::vector<uint8_t> layers{{0, 0, 1}}; std::array<double, 2> low{{}}, high{{}};\n"
        "auto start = low, end = low, point = low; int k = 1, radius = 1;\n{rest}\n}}",
        "game.cpp",
        ["c++ -o game game.cpp libs/cbench/cbench.o", "./game"],
    ),
    "csharp": (
        "using System.Collections.Generic; class Game {{ static void Main() {{\n"
        "var boxes = new float[12]; long[] ids = null; byte[] layers = {{ 0, 0, 1 }};\n"
        "Cbench.Point low = new Cbench.Point(), high = low, start = low, end = low, point = low;\n"
        "int count = 3, k = 1, radius = 1; var pairs = new List<Cbench.Pair>();\n"
        "List<int> touched = new List<int>(), close = touched;\n"
        "var neighbours = new List<Cbench.Neighbour>();\n"
        "List<Cbench.Contact> began = new List<Cbench.Contact>(), ended = began;\n{first}\n{rest}\n"
        'foreach (var pair in pairs) System.Console.Write(pair.A + " " + pair.B); }} }}',
        "Game.cs",
        [
            "mcs -out:libs/cbench/Game.exe Game.cs libs/cbench/Cbench.cs",
            "mono libs/cbench/Game.exe",
        ],
    ),
    "js": (
        "const [boxes, ids, layers] = [new Float32Array(12), [4, 5, 6], [0, 0, 1]];\n"
        "const box = [0, 0, 0, 0], point = [0, 0], k = 1, radius = 1, start = point, end = point;\n"
        "{first}\n{rest}\nconst rows = typeof pairs === 'object' ? pairs : touching;\n"
        "process.stdout.write(rows.reduce((text, row, k) => "
        'text + (k % 2 ? " " : "") + row, ""));',
        "game.mjs",
        ["node game.mjs"],
    ),
    "lua": (
        "local x, y, x1, y1, x2, y2, k, radius, objects = 0, 0, 0, 0, 0, 0, 1, 1, {{}}\n"
        "for row, layer in ipairs({{1, 1, 2}}) do\n"
        "objects[row] = {{x = 0, y = 0, w = 0, h = 0, layer = layer, row = row - 1}} end\n"
        'local function collide(a, b) io.write(a.row, " ", b.row) end\n{first}\n{rest}',
        "game.lua",
        ["luajit game.lua"],
    ),
}


@only(*LIBRARIES)
@pytest.mark.parametrize("asked", ["pairs+query+raycast+nearest+within+events", "circles"])
def test_the_lines_that_recommend_gives_can_be_pasted(lang, folder, asked):
    (frame,) = frames("two-armies", 10)
    assert frame.collides.tolist() == [[False, True], [True, False]]
    if asked == "circles":
        frame = with_parts(frame, wrap=(True, False))
    first, *rest = library_lines(
        choose_workload(asked), frame, ("red\n{x}", "blue"), frame.collides
    )[lang]
    assert ("world" in "".join(rest).lower()) == any(frame.wrap)
    around, name, commands = AROUND_PASTED_LINES[lang]
    game = folder.parent.parent
    (game / name).write_text(around.format(first=first, rest="\n".join(rest)))
    assert run(game, *commands) == "0 21 2"


@only("cpp")
def test_it_builds_with_clang_and_from_cmake(lang, folder):
    needs("clang++", "cmake", "make")
    game = folder.parent.parent
    run(folder, f"clang++ {STRICT} -o by-clang example.cpp cbench.cpp")
    assert run(folder, "./by-clang") == EXAMPLE
    (game / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(game CXX)\nadd_subdirectory(libs/cbench)\n"
        "add_executable(game libs/cbench/example.cpp)\ntarget_link_libraries(game PRIVATE cbench)\n"
    )
    configure = "cmake -B build -DCMAKE_CXX_COMPILER=clang++"
    assert run(game, configure, "cmake --build build", "build/game") == EXAMPLE


@only("js")
def test_it_runs_in_a_browser_and_its_types_hold(lang, folder, browser):
    needs(NODE_MODULES)
    tools = NODE_MODULES / ".bin"
    shutil.copy(folder / "example.mjs", folder / "typed.mts")
    run(folder, f"{tools}/tsc --noEmit --strict --module nodenext --target es2022 typed.mts")
    rooms = "globalThis.rooms = Array.from({ length: 1000 }, () => new Broadphase());"
    (folder / "rooms.mjs").write_text((folder / "example.mjs").read_text() + rooms)
    run(folder, f"{tools}/esbuild --bundle --minify --outfile=bundle.js rooms.mjs")
    policy = "script-src file: 'wasm-unsafe-eval'"
    (folder / "page.html").write_text(
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<script src="bundle.js"></script>'
    )
    page, printed = browser.new_page(), []
    page.on("console", lambda message: printed.append(message.text))
    page.goto((folder / "page.html").as_uri())
    assert page.evaluate("rooms.length") == 1000
    page.close()
    assert printed == EXAMPLE.splitlines()


def test_nothing_is_written_if_anything_is_in_the_way(cbench, write, monkeypatch):
    write("game/CMakeLists.txt", "mine")
    assert "CMakeLists.txt already exists" in cbench("new library game --lang cpp", code=2).err
    monkeypatch.setattr(zig, "find_spec", lambda name: None)
    error = cbench("new library game --lang js", code=2).err
    assert command_line([sys.executable, "-m", "pip", "install", "ziglang"]) in error
    assert [path.name for path in Path("game").iterdir()] == ["CMakeLists.txt"]
