"""Tests that the .vsix and the `cmake --install` tree depend only on the C runtime."""

import os
import re
import shutil
import subprocess
import zipfile

import pytest
from support.paths import BUILD, ROOT
from support.processes import run_process

VSIX = BUILD / "mlird.vsix"
C_RUNTIME_PATTERN = re.compile(r"/(ld-linux[^/]*|lib(c|m|dl|rt|pthread))\.so[^/]*$")
PREVIEWS = {
    "hls": b"void matmul(",
    "emithls": b"emithls.func @matmul",
    "spirv": b"spirv.module",
    "spirv-asm": b"OpFMul",
    "spirv-binary": b"\x03\x02\x23\x07",
    "glsl": b"#version",
    "llvm-ir": b"fmul",
}


def extract_vsix(directory):
    with zipfile.ZipFile(VSIX) as package:
        for member in package.infolist():
            os.chmod(package.extract(member, directory), member.external_attr >> 16)
    return directory / "extension/server"


def install_with_cmake(directory):
    run_process(["cmake", "--install", BUILD, "--prefix", directory / "prefix"], check=True, capture_output=True)
    return directory / "prefix"


def get_shared_libraries(executable):
    ldd_output = run_process(["ldd", executable], check=True, capture_output=True, text=True).stdout
    assert "not found" not in ldd_output
    return re.findall(r"(/.*) \(0x", ldd_output)


@pytest.fixture(params=[extract_vsix, install_with_cmake])
def prefix(request, tmp_path):
    """Yields the installation prefix, relocated after extraction."""
    root = tmp_path / "root"
    root.mkdir()
    yield request.param(tmp_path).rename(root / "my tools")
    shutil.rmtree(root)


def test_vsix_is_under_100_megabytes():
    assert VSIX.stat().st_size < 100_000_000


def test_package_runs_without_system_libraries(prefix):
    system_libraries = {
        library
        for executable in (prefix / "bin").iterdir()
        for library in get_shared_libraries(executable)
        if not library.startswith(str(prefix))
    }
    assert [library for library in system_libraries if not C_RUNTIME_PATTERN.search(library)] == []

    # Build a root directory that contains only the package and the C runtime.
    root = prefix.parent
    for library in system_libraries:
        destination = root / library.lstrip("/")
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, destination)
    for directory in ("proc", "dev"):
        (root / directory).mkdir()
    shutil.copytree(ROOT / "docs/examples", root / "examples")
    chroot_script = 'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec unshare --root "$0" "$@"'
    sandbox_command = ["unshare", "--map-root-user", "--mount", "sh", "-c", chroot_script, root]
    if run_process([*sandbox_command[:3], "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")

    def run_in_sandbox(executable, *arguments):
        return subprocess.run([*sandbox_command, f"/my tools/bin/{executable}", *arguments], capture_output=True, timeout=300)

    check_result = run_in_sandbox("mlird", "check", "/examples")
    assert check_result.returncode == 1 and b"bad-loop.mlir:5:" in check_result.stdout, check_result.stderr
    for target, expected_substring in PREVIEWS.items():
        preview_result = run_in_sandbox("mlird", "preview", "/examples/matmul.mlir", "--target", target)
        assert expected_substring in preview_result.stdout, preview_result.stderr
    assert b"scf.for" in run_in_sandbox("mlird-opt", "/examples/matmul.mlir", "--lower-affine").stdout


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the notices come from Debian's packages")
def test_vsix_contains_license_notices():
    with zipfile.ZipFile(VSIX) as package:
        notices = " ".join(name for name in package.namelist() if "/licenses/" in name)
        assert "vscode-languageclient" in package.read("extension/NOTICES.txt").decode()
    for library in "libllvm libmlir libstdc++ spirv-tools spirv-cross nlohmann cereal simdjson Apache-2.0".split():
        assert library in notices
