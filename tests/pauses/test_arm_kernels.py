"""The tracer on arm64 and arm. qemu-user cannot trace, so each gets a whole emulated machine with Debian's kernel."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.programs import ROOT
from support.samples import FAILURE, build, place_of

IMAGES = Path("/usr/lib/debian-installer/images/12")
MACHINES = {
    "arm64": {"triple": "aarch64-linux-gnu", "emulator": ["qemu-system-aarch64", "-cpu", "cortex-a53"],
              "kernel": IMAGES / "arm64/text/debian-installer/arm64/linux", "loader": "ld-linux-aarch64.so.1",
              "styles": ["-O0", "-O2", "-O2 -static -mbranch-protection=standard"]},
    "arm": {"triple": "arm-linux-gnueabihf", "emulator": ["qemu-system-arm", "-cpu", "cortex-a15"],
            "kernel": IMAGES / "armhf/text/debian-installer/armhf/vmlinuz", "loader": "ld-linux-armhf.so.3",
            "styles": ["-O0 -mthumb", "-O2 -mthumb", "-O0 -marm", "-O2 -marm -static"]},
}
LONG_US = 60_000_000
EXPLORING_RUNS = 4
# Each is a command, the place of its pause, and the function that the report must name.
RACES = {
    "lines": (["./race"], place_of("race.c"), "fill"),
    "dlopen": (["./loader", "./librace.so"], place_of("race.c"), "fill"),
    "symbols": (["./bare"], "fill()", "fill"),
    "go": (["./race.test"], place_of("race_test.go"), "race.fill"),
}
ROUNDS = place_of("sound.c", "pthread_mutex_unlock")

# Threads run through the same lines at once, so that some meet a breakpoint just as it is removed.
CROWD = """#include <pthread.h>
static void *work(void *sum)
{
""" + "    for (int i = 0; i < 12; i++)\n        sum = (char *)sum + 1;\n" * 300 + """    return sum;
}
int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, work, 0);
    void *sum = 0;
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], &sum);
    return sum != (void *)3600;
}
"""


def add_libraries(root, program, folders):
    dynamic = subprocess.run(["readelf", "-d", program], capture_output=True, text=True, check=True).stdout
    for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic):
        if not (root / "lib" / name).exists():
            shutil.copy(next(folder / name for folder in folders if (folder / name).exists()), root / "lib")
            add_libraries(root, root / "lib" / name, folders)


def plan_for(machine):
    def held(name, argv, place, hold_us=LONG_US, which=0):
        return {"name": name, "argv": argv, "runs": 1,
                "tracing": {"pauses": [{"place": place, "hold_us": hold_us, "which": which}]}}

    plan = [held(name, argv, place) for name, (argv, place, _) in RACES.items()]
    # Three threads come here twelve times each.
    plan += [held(f"arrival {which}", ["./sound0"], ROUNDS, 1000, which) for which in (35, 36)]
    plan += [held("call", ["./sound0"], "syscall:kill", 1000)]
    plan += [{"name": "sound", "argv": ["./crowd"], "runs": EXPLORING_RUNS, "tracing": {"explore": {"seed": 1}}}]
    return plan + [{"name": "sound", "argv": [f"./sound{number}"], "runs": EXPLORING_RUNS,
                    "tracing": {"explore": {"seed": 1}}} for number in range(len(machine["styles"]))]


def make_initramfs(root, arch, machine):
    subprocess.run([ROOT / "scripts/cross-build", arch, "pauses_guest"], check=True)
    sysroot, triple = ROOT / f"build-{arch}/sysroot", machine["triple"]
    cc = f"{triple}-gcc -pthread"
    (root / "work").mkdir(parents=True)
    (root / "work/crowd.c").write_text(CROWD)
    build(root / "work", " && ".join([
        f"{cc} -g -O2 race.c main.c -o race", f"{cc} -O2 race.c main.c -o bare", f"{cc} main.c -o loader",
        f"{cc} -g -shared -fPIC race.c -o librace.so", f"{cc} -g crowd.c -o crowd",
        *[f"{cc} -g {style} sound.c -o sound{number}" for number, style in enumerate(machine["styles"])],
        f"rm *.c *.cpp && GOARCH={arch} go test -c -vet=off"]))
    for folder in ("dev", "lib", "proc"):
        (root / folder).mkdir()
    shutil.copy(ROOT / f"build-{arch}/pauses_guest", root / "init")
    shutil.copy(sysroot / "lib" / triple / machine["loader"], root / "lib")
    add_libraries(root, root / "init", [sysroot / "lib" / triple, sysroot / "usr/lib" / triple])
    (root / "plan.json").write_text(json.dumps(plan_for(machine)))
    subprocess.run("find . | cpio --quiet -o -H newc >../initramfs", shell=True, cwd=root, check=True)
    return root.parent / "initramfs"


@pytest.fixture(scope="module", params=MACHINES)
def runs(request, tmp_path_factory):
    """The runs of each command of the plan, by its name."""
    machine = MACHINES[request.param]
    initramfs = make_initramfs(tmp_path_factory.mktemp(request.param) / "root", request.param, machine)
    # The kernel panics when its first process ends, and that stops the machine.
    console = subprocess.run(
        [*machine["emulator"], "-M", "virt", "-smp", "2", "-m", "512", "-nic", "none", "-nographic", "-no-reboot",
         "-kernel", machine["kernel"], "-initrd", initramfs,
         "-append", "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests"],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=900, check=True).stdout
    found = {}
    for run in map(json.loads, re.findall(r'^\{"name".*', console, re.M)):
        found.setdefault(run["name"], []).append(run)
    assert sum(map(len, found.values())) == sum(command["runs"] for command in plan_for(machine)), console
    return found


@pytest.mark.parametrize("name", RACES)
def test_a_pause_makes_the_race_fail(runs, name):
    (run,) = runs[name]
    assert run["exit_code"] == 1 and FAILURE in run["output"], run
    assert [pause["function"] for pause in run["report"]["pauses"]] == [RACES[name][2]]


def test_every_arrival_is_counted_once(runs):
    assert [runs[name][0]["report"]["reached"] for name in ("arrival 35", "arrival 36")] == [[True], [False]]


def test_a_call_is_held(runs):
    assert runs["call"][0]["report"]["reached"] == [True]


def test_a_correct_program_never_fails(runs):
    # On arm64, a call that was interrupted cannot be repeated. The tracer then disowns the failure.
    failed = [run for run in runs["sound"] if run["exit_code"] != 0]
    assert all("epoll_wait" in run["output"] and "interrupt" in run["report"]["doubt"] for run in failed), \
        json.dumps(failed)
    assert len({pause["place"] for run in runs["sound"] for pause in run["report"]["pauses"]}) > 10
