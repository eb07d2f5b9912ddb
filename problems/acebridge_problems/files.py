"""Reading and writing files, compressed or not, with one-line errors."""

import bz2
import gzip
import lzma
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from acebridge_problems import limits
from acebridge_problems.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
COMPRESSIONS: dict[str, Any] = {".xz": lzma, ".lzma": lzma, ".gz": gzip, ".bz2": bz2}
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def read_bytes(path: Path) -> bytes:
    """The content of a file, decompressed as its suffix says. Errors do not name the file."""
    module = COMPRESSIONS.get(path.suffix.lower())
    chunks: list[bytes] = []
    size = 0
    try:
        limits.FILE_BYTES.check(path.stat().st_size, "the file")
        with (module.open if module else open)(path, "rb") as stream:
            while chunk := stream.read(2**20):
                size += len(chunk)
                limits.FILE_BYTES.check(size, "the file")
                chunks.append(chunk)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"cannot be decompressed ({error})"
        raise InputError(cause) from None
    return b"".join(chunks)


def compressed(content: bytes, path: Path) -> bytes:
    """`content`, compressed as the suffix of `path` says."""
    suffix = path.suffix.lower()
    if suffix == ".lzma":
        return lzma.compress(content, lzma.FORMAT_ALONE)
    return COMPRESSIONS[suffix].compress(content) if suffix in COMPRESSIONS else content


@dataclass(frozen=True)
class FileKind:
    """A kind of file that we write. An output replaces only an earlier file of its own kind."""

    name: str
    """With its article, as in "a heuristic file"."""
    recognises: Callable[[bytes], object]
    """True of the content, after decompression, of such a file."""

    def check(self, path: PathLike) -> None:
        """Raise InputError if `path` is a file that holds anything else."""
        if not os.path.isfile(path) or not os.path.getsize(path):
            return
        with suppress(ValueError, RecursionError):  # what cannot be read is not of this kind
            if self.recognises(read_bytes(Path(path))):
                return
        raise InputError(
            f"cannot write {path}: it exists and is not {self.name}; choose another name"
        )


def check_writable(path: PathLike, kind: FileKind | None = None) -> None:
    """Raise InputError now if `write_atomically` could not write `path`. Changes nothing."""
    with _writing(path, kind) as target:
        if not _is_stream(path):
            with _draft(target):
                pass


def write_atomically(path: PathLike, content: str | bytes, kind: FileKind | None = None) -> None:
    """Afterwards `path` holds all of `content` (text as UTF-8), or else what it held before.

    With `kind`, an existing file of another kind is kept, and InputError raised.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _writing(path, kind) as target:
        if _is_stream(path):
            with open(path, "ab") as stream:
                stream.write(data)
            return
        with _draft(target) as draft:
            with draft.open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def _is_stream(path: PathLike) -> bool:
    """A device or a pipe is added to. So is /dev/stdout, even if the shell sends it to a file."""
    if os.path.abspath(path).startswith(_DESCRIPTORS):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def make_folder(path: Path) -> None:
    with write_errors(path):
        if path.exists() and not path.is_dir():
            raise InputError(f"cannot write to the folder {path}: it is a file")
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def write_errors(path: PathLike) -> Iterator[None]:
    """Turn any failure to write `path` into an InputError of one line."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _writing(path: PathLike, kind: FileKind | None) -> Iterator[Path]:
    with write_errors(path):
        if os.path.isdir(path) or not os.path.basename(path):
            raise InputError(f"cannot write {path}: it is a folder")
        target = Path(os.path.realpath(path))
        if not os.path.exists(path) and not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {Path(path).parent}")
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        if kind and not _is_stream(path):
            kind.check(path)
        yield target


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
