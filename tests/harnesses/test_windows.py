"""A worker serves Windows: a program built by mingw-w64 runs under Wine."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from support.planted import write_history
from support.programs import wait_for

PROGRAM = r"""#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static void save(FILE *file, const wchar_t *text)
{
    char bytes[4096];
    fwrite(bytes, 1, WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL), file);
}

int wmain(int argc, wchar_t **argv)
{
    if (!wcscmp(argv[1], L"crash") && BROKEN && _wgetenv(L"STRESS"))
        *(volatile int *)0 = 1;
    if (!wcscmp(argv[1], L"exit"))
        ExitProcess(wcstoul(argv[2], NULL, 0));
    if (!wcscmp(argv[1], L"hang")) {
        STARTUPINFOW startup = {sizeof startup};
        PROCESS_INFORMATION child;
        wchar_t line[4096];
        _snwprintf(line, 4096, L"suite.exe hang %ls child", argv[2]);
        if (argc == 3)
            CreateProcessW(NULL, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup, &child);
        Sleep(INFINITE);
    }
    if (!wcscmp(argv[1], L"save")) {
        wchar_t path[MAX_PATH];
        GetTempPathW(MAX_PATH, path);
        FILE *file = _wfopen(wcscat(path, L"seen.bin"), L"wb");
        save(file, _wgetenv(L"WORD"));
        for (int i = 2; i < argc; i++)
            save(file, argv[i]);
        fputc(0xFF, file);
        fclose(file);
        puts("error: saved");
        return 1;
    }
    return 0;
}
"""
COMPILE = "x86_64-w64-mingw32-gcc -municode -o suite.exe suite.c -DBROKEN=$(cat broken)"
AWKWARD = ["", "a b", "a&b|c>d<e", "%OS%", "!OS!", "100%", "^(x)", "back\\", "\\\\%\\", "é✓", "a=b,c;d", "%%!!"]


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The environment for a Wine whose server is running."""
    prefix = tmp_path_factory.mktemp("wine")
    variables = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "DISPLAY": "", "LC_ALL": "C.UTF-8",
                 "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    quiet = {"env": os.environ | variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        # A sandboxed run has a server of its own, which reads the registry that the first one saves as it ends.
        for command in (["wineboot"], ["wineserver", "--wait"], ["wineserver", "--persistent"]):
            subprocess.run(command, check=True, **quiet)
        yield variables
    finally:
        subprocess.run(["wineserver", "--kill"], **quiet)
        shutil.rmtree(prefix, ignore_errors=True)


@pytest.fixture(params=["here", "remote"])
def serve(request, heisen, wine):
    """Starts a daemon and a worker. The remote target has a POSIX shell that can start cmd.exe, as Git's can."""
    shell = heisen.home / "bin/cmd.exe"
    shell.parent.mkdir()
    shell.write_text('#!/bin/sh\nWINEDLLOVERRIDES=winedbg.exe=d exec wine cmd.exe "$@"\n')
    shell.chmod(0o755)
    remote = f'run = sh -c\nfolder = {heisen.home}/the target\ndeploy = cp -r . "$HEISEN_TARGET"'
    (heisen.home / "launchers").write_text("[windows-x86-64]\n" + ("run = wine" if request.param == "here" else remote))
    heisen.env |= wine | {"PATH": f"{shell.parent}:{heisen.env['PATH']}"}

    def start(test, **project):
        files = {"suite.c": PROGRAM, "run it.cmd": "@echo off\r\nsuite.exe %*\r\nexit /b %errorlevel%\r\n"}
        commits = write_history(heisen.home / "repository",
                                [files | {"broken": str(int(index >= 2)), "n": str(index)} for index in range(4)])
        daemon = heisen.serve({"projects": {"default": {
            "repository": heisen.home / "repository", "platforms": "windows-x86-64", "build": COMPILE, "test": test,
            "hunts": {"measure_runs": 4, "minimise": False}} | project}})
        daemon.worker("wine", "--launchers", heisen.home / "launchers")
        return daemon, commits
    return start


def crash_report(daemon, commits, status=-1073741819):
    return daemon.report(f"##[error]Process completed with exit code {status}.", commit=commits[-1])


def test_a_hunt_finds_a_crash_that_needs_a_variable(heisen, serve):
    (heisen.home / "stress.yaml").write_text("scenarios: {stressed: {env: {STRESS: '1'}}}")
    daemon, commits = serve(["./suite.exe", "crash"], stress="stress.yaml")
    hunt = daemon.wait_for_hunts(crash_report(daemon, commits))
    assert hunt["culprit"]["commit"] == commits[2]
    assert heisen.sql("SELECT DISTINCT scenario FROM observations WHERE runs > passes") == [("stressed",)]
    assert len(heisen.sql("SELECT * FROM clusters")) == 1


@pytest.mark.parametrize("program, status, signature", [
    ("./suite.exe", "0xC0000409", "-1073740791"), ("./run it.cmd", "0x80000003", "SIGTRAP")])
def test_a_status_is_read_whole(heisen, serve, program, status, signature):
    daemon, commits = serve([program, "exit", status])
    crash_report(daemon, commits)
    seen = ("SELECT DISTINCT kind, line FROM signatures s JOIN failures f ON f.signature_id = s.id"
            " WHERE f.observation_id IS NOT NULL")
    assert wait_for(lambda: heisen.sql(seen)) == [("signal", signature)]


@pytest.mark.parametrize("program", ["./suite.exe", "./run it.cmd"])
def test_arguments_and_variables_arrive_and_files_come_back(heisen, serve, program):
    dice = random.Random(1)
    words = AWKWARD + ["".join(dice.choices(' \\%!^&|<>()=aOS"\n', k=dice.randrange(1, 8))) for _ in range(100)]
    if program.endswith("cmd"):
        words = [word for word in words if not set(word) & set('"%\n')]
    daemon, commits = serve([program, "save", *words], env={"WORD": 'a "b" %OS% &é'}, collect="seen.bin")
    crash_report(daemon, commits)
    ((packed,), *_) = wait_for(lambda: heisen.sql("SELECT content FROM run_files"))
    content = subprocess.run(["zstd", "-d"], input=packed, capture_output=True, check=True).stdout
    assert content[:-2].decode().split("\0") == ['a "b" %OS% &é', *words]


def processes_with(text):
    found = set()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            line = path.read_bytes()
        except OSError:
            continue
        if line.startswith((b"suite.exe", b".\\suite.exe")) and text.encode() in line:
            found.add(path)
    return found


def test_a_run_that_times_out_is_ended_with_its_children(heisen, serve):
    mark = f"mark{os.getpid()}"
    daemon, commits = serve(["./suite.exe", "hang", mark], timeout="5s")
    crash_report(daemon, commits)
    running = wait_for(lambda: len(found := processes_with(mark)) == 2 and found)
    wait_for(lambda: heisen.sql("SELECT 1 FROM signatures WHERE kind = 'timeout'"))
    wait_for(lambda: not running & processes_with(mark), "the run's processes to go")
