"""Installed from its packages, or from a clone, heisen takes a report to its culprit as an unprivileged user."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.planted import FAILURE, git, write_history
from support.programs import BUILD, ROOT

# No licence has been chosen, and the maintainer is whoever builds them. They are not uploads to Debian.
UNDECIDED = "no-copyright-file,bogus-mail-host,bogus-mail-host-in-debian-changelog"
TEST = """echo >> "$HOME/turns"
if test -e bug && test $(($(wc -l < "$HOME/turns") % 2)) = 0; then cat bug; exit 1; fi
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def package(*arch):
    output(ROOT / "scripts/package", *arch, env=os.environ | {"BUILD_DIR": str(BUILD)})


def newest(pattern):
    return max((BUILD / "packages").glob(pattern), key=os.path.getmtime)


@pytest.fixture(scope="module")
def debs():
    package()
    arch = output("dpkg", "--print-architecture").strip()
    return [newest(f"{name}_*_{arch}.deb") for name in ("heisen", "heisen-worker")]


@pytest.fixture
def given():
    """A folder that anyone can read, with a CI log and a bundle of the repository; and the culprit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        history = [{"Makefile": "all:\ncheck:\n\t@sh test.sh\n", "test.sh": TEST}] + [{"n": str(n)} for n in range(7)]
        history[5] = {"bug": FAILURE + "\n"}
        commits = write_history(folder / "origin", history)
        git(folder / "origin", "bundle", "create", folder / "shop.bundle", "HEAD", "main")
        (folder / "job.log").write_text(FAILURE + "\n")
        yield folder, commits[5]


def test_lintian(debs):
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", "--suppress-tags", UNDECIDED, *debs],
                   check=True)


def test_systemd_accepts_the_units(debs, tmp_path):
    for deb in debs:
        output("dpkg-deb", "--extract", deb, tmp_path)
    shutil.copytree("/lib/systemd/system", tmp_path / "lib/systemd/system", symlinks=True, dirs_exist_ok=True)
    shutil.copy("/bin/sh", tmp_path / "usr/bin")
    units = ["heisen.service", "heisen-worker.service", "heisen-nightly@shop.service", "heisen-nightly@shop.timer"]
    assert output("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", "--root", tmp_path, *units,
                  stderr=subprocess.STDOUT) == ""


def test_from_the_packages_in_a_fresh_debian(debs, given):
    folder, culprit = given
    for file in [*debs, Path(__file__).with_name("as_operator.sh")]:
        shutil.copy(file, folder)
    sources = next(filter(os.path.exists, ["/etc/apt/sources.list.d/debian.sources", "/etc/apt/sources.list"]))
    output("mmdebstrap", "--variant=apt", "--format=null", f"--customize-hook=sync-in {folder} /given",
           '--setup-hook=mkdir "$1/given"', '--customize-hook=chroot "$1" /given/as_operator.sh >"$1/said"',
           f"--customize-hook=download /said {folder}/said", "bookworm", "-", sources)
    said = dict(line.split(": ", 1) for line in (folder / "said").read_text().splitlines() if ": " in line)
    assert (said["enabled"], said["settings"], said["database"]) == ("heisen.service", "root 600", "private")
    assert [hunt["culprit"] for hunt in json.loads(said["hunts"])["hunts"]] == [culprit]
    assert said["night"].startswith("Night 1 is running")
    assert "kept in /var/lib/heisen" in said["purge"] and said["left"] == "/var/lib/heisen/heisen.db"


@pytest.mark.parametrize("arch, debian_arch, qemu", [("arm", "armhf", "qemu-arm"), ("arm64", "arm64", "qemu-aarch64")])
def test_the_worker_for_arm(debs, tmp_path, arch, debian_arch, qemu):
    def depends(deb):
        return {name.split()[0] for name in output("dpkg-deb", "--field", deb, "Depends").split(",")}
    package(arch)
    deb = newest(f"heisen-worker_*_{debian_arch}.deb")
    assert depends(deb) - {"libgcc-s1"} == depends(debs[1])
    output("dpkg-deb", "--extract", deb, tmp_path)
    version = output(qemu, "-L", ROOT / f"build-{arch}/sysroot", tmp_path / "usr/bin/heisen-worker", "--version")
    assert version.split() == ["heisen-worker", output("dpkg-deb", "--field", deb, "Version").strip()]


def test_from_a_clone(given):
    folder, culprit = given
    clone, prefix, home = folder / "heisen", folder / "prefix", folder / "home"
    output("git", "clone", "-q", f"file://{ROOT}", clone)
    output(clone / "scripts/build", env=os.environ | {"BUILD_DIR": "build"})
    output("cmake", "--install", clone / "build", "--prefix", prefix)
    shutil.rmtree(clone)
    assert all((prefix / "share" / name).stat().st_size for name in [
        "man/man1/heisen.1", "man/man1/heisen-bisect.1", "man/man1/heisen-worker.1", "zsh/site-functions/_heisen",
        "bash-completion/completions/heisen", "fish/vendor_completions.d/heisen.fish"])

    home.mkdir()
    home.chmod(0o777)
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}

    def run(*command, cwd=home / "shop"):
        return output(*command, cwd=cwd, **user, env={
            "HOME": str(home), "PATH": f"{prefix}/bin:{os.defpath}", "HEISEN_CONFIG": str(home / "heisen.yaml")})
    run("git", "clone", "-q", folder / "shop.bundle", cwd=home)
    run("heisen", "init")
    (failure,) = json.loads(run("heisen", "ingest", "--json", "--commit", "HEAD", folder / "job.log"))["failures"]
    run("heisen", "doctor")
    assert json.loads(run("heisen", "hunt", "--json", "--jobs", "1", failure["cluster"]))["commits"] == [culprit]
