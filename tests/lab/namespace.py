"""Mounts without root, in a forked child that has done what `unshare -rm` does.

Forking lets closures and pytest fixtures through, and is cheap enough for a property test.
"""

import ctypes
import functools
import os
import pickle
import sys
import traceback
import warnings

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_CAPABILITY_VERSION_3 = 0x20080522

_mounts_are_private = False


def in_namespace(function, *args, **kwargs):
    """Call function where it may mount. Its result or exception comes back by pickle."""

    def enter_and_call():
        _enter_namespace()
        return function(*args, **kwargs)

    return _in_child(enter_and_call)


def private_mounts(test):
    """Decorate a test to run in a namespace of its own, or be skipped where there is none."""

    @functools.wraps(test)
    def wrapper(*args, **kwargs):
        if not CAN_MOUNT:
            import pytest

            pytest.skip("this machine cannot make a private mount namespace")
        return in_namespace(test, *args, **kwargs)

    return wrapper


def unprivileged(function, *args, **kwargs):
    """Call function so that file permissions bind it, even when the tests run as root."""
    if sys.platform != "linux":
        return function(*args, **kwargs)

    def drop_and_call():
        _libc("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())
        return function(*args, **kwargs)

    return _in_child(drop_and_call)


def mount(source, at):
    """Bind source on at, or mount a new tmpfs there if source is None."""
    if not _mounts_are_private:
        raise RuntimeError("mount only under lab.in_namespace or lab.private_mounts")
    if source is None:
        _libc("mount", b"tmpfs", os.fsencode(at), b"tmpfs", ctypes.c_ulong(0), None)
    else:
        _libc("mount", os.fsencode(source), os.fsencode(at), None, ctypes.c_ulong(_MS_BIND), None)


def _enter_namespace():
    global _mounts_are_private
    user, group = os.geteuid(), os.getegid()
    _libc("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
    settings = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
    for name, value in settings.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(value)
    _libc("mount", b"none", b"/", None, ctypes.c_ulong(_MS_REC | _MS_PRIVATE), None)
    _mounts_are_private = True


def _libc(name, *args):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*args) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")


def _in_child(function):
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # xdist's idle threads
        child = os.fork()
    if child == 0:
        try:
            with open(writer, "wb") as pipe:
                pipe.write(_pickled_result(function))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    _, status = os.waitpid(child, 0)
    if not answer:
        raise RuntimeError(f"the child gave no answer (wait status {status})")
    value, trace = pickle.loads(answer)
    if trace:
        raise value from RuntimeError(f"in the child:\n{trace}")
    return value


def _pickled_result(function):
    try:
        return pickle.dumps((function(), None))
    except BaseException as error:
        trace = traceback.format_exc()
        try:
            answer = pickle.dumps((error, trace))
            pickle.loads(answer)
        except Exception:
            answer = pickle.dumps((AssertionError(repr(error)), trace))
        return answer


def _can_mount():
    if sys.platform != "linux":
        return False
    try:
        return in_namespace(lambda: True)
    except OSError:
        return False


CAN_MOUNT = _can_mount()
