"""Take the files that a study needs out of the AirSAS archives on figshare, without downloading the rest.

Each member's packed bytes are downloaded to a file of their own, which a later run continues, and `zipfile` then
unpacks and verifies them. Local names come from our own patterns, never from a path that the server chose.
"""

import hashlib
import lzma
import shutil
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import requests
from filelock import FileLock, Timeout
from tqdm import tqdm

from sas_fidelity.airsas import layout
from sas_fidelity.airsas.download import Client, RangesRefused, RemoteFile, ScriptsRefused
from sas_fidelity.airsas.figshare import ARTICLE, Archive, list_archives
from sas_fidelity.core.errors import InputError

_WORK_FOLDER = ".download"
MOST_UNPACKED_BYTES = 2**33  # of one file
_DAMAGED = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError, RuntimeError)  # as zipfile says it


@dataclass(frozen=True)
class _Member:
    archive: Archive
    zip_file: ZipFile
    remote: RemoteFile | None  # None where the archive is on disk
    info: ZipInfo
    stop: int  # the member's header and packed bytes lie between info.header_offset and this byte
    path: Path

    @property
    def part(self) -> Path:
        # The name changes with the content, so bytes of an older release are never continued.
        return self.path.parents[1] / _WORK_FOLDER / f"{self.archive.id}-{self.info.header_offset}-{self.info.CRC}.part"

    @property
    def bytes_to_go(self) -> int:
        return self.stop - self.info.header_offset - _bytes_there(self.part) if self.remote else 0


def _bytes_there(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _amount(n_bytes: int) -> str:
    return str(tqdm.format_sizeof(n_bytes, "B"))


def _progress_bar(n_bytes: int) -> tqdm:
    return tqdm(total=n_bytes, unit="B", unit_scale=True, mininterval=1, ncols=100, disable=n_bytes == 0)


def _check_room(root: Path, n_bytes: int) -> None:
    free = shutil.disk_usage(root).free
    if free < n_bytes:
        raise InputError(f"{root}: {_amount(n_bytes)} are needed, but only {_amount(free)} are free")


def _place(name: str, sets: Collection[tuple[int, int]]) -> Path | None:
    """Where a member belongs under the root, or None if it is not wanted."""
    base = PureWindowsPath(name).name  # splits at either slash
    scene = layout.SCENE_NAME.fullmatch(base)
    if scene and (int(scene[1]), int(scene[2])) in sets:
        return Path(layout.SCENES, base)
    if layout.as_published(base) in (*layout.TABLES, layout.NOTES):
        return Path(layout.CHARACTERIZATION, base)
    return None


def _members(
    client: Client, root: Path, archive: Archive, sets: Collection[tuple[int, int]], stack: ExitStack
) -> Iterator[_Member]:
    remote = None if archive.path(root).exists() else RemoteFile(client, archive.download_url, archive.size)
    try:
        zip_file = stack.enter_context(ZipFile(remote or archive.path(root)))
    except _DAMAGED as error:
        raise InputError(f"{archive.download_url if remote else archive.path(root)}: {error}") from None
    infos = sorted(zip_file.infolist(), key=lambda info: info.header_offset)
    for info, stop in zip(infos, [*(info.header_offset for info in infos[1:]), archive.size], strict=False):
        if place := _place(info.filename, sets):
            if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA):
                raise InputError(
                    f"{archive.name!r} is packed by method {info.compress_type}, which Python cannot unpack; "
                    f"{'get it with --whole-archive, then ' if remote else ''}unpack {archive.path(root)} with 7-Zip"
                )
            if info.file_size > MOST_UNPACKED_BYTES:
                raise InputError(
                    f"{place.name} in {archive.name!r} unpacks to {_amount(info.file_size)}, but the limit is "
                    f"{MOST_UNPACKED_BYTES >> 30} GiB"
                )
            yield _Member(archive, zip_file, remote, info, stop, root / place)


def _select(members: list[_Member], sets: Collection[tuple[int, int]], n_scenes: int | None) -> list[_Member]:
    by_path: dict[Path, _Member] = {}
    for member in members:
        if by_path.setdefault(member.path, member).info.CRC != member.info.CRC:
            raise InputError(f"the archives hold two different files named {member.path.name}")
    chosen = [member for path, member in by_path.items() if path.parent.name == layout.CHARACTERIZATION]
    absent = set(layout.TABLES) - {layout.as_published(member.path.name) for member in chosen}
    if absent:
        raise InputError(f"the archives hold no {', '.join(sorted(absent))}")
    scenes = layout.sort_scenes(by_path)
    for target, environment in sets:
        if (target, environment) not in scenes:
            raise InputError(f"the archives hold no t{target}e{environment}_NN.h5 files")
        chosen += [by_path[path] for path in scenes[target, environment][:n_scenes]]
    return chosen


def _is_there(member: _Member) -> bool:
    if not member.path.exists():
        return False
    crc = 0
    with member.path.open("rb") as file:
        while block := file.read(2**22):
            crc = zlib.crc32(block, crc)
    if (crc, _bytes_there(member.path)) != (member.info.CRC, member.info.file_size):
        raise InputError(f"{member.path} differs from the published file; move it away, and run again to replace it")
    return True


def _take(client: Client, member: _Member, bar: tqdm) -> None:
    unpacked = member.part.with_suffix(".unpacked")
    try:
        with ExitStack() as stack:
            if member.remote:
                start = member.info.header_offset
                client.resume(member.archive.download_url, start, member.stop, member.part, bar.update)
                stack.enter_context(member.remote.served_from(member.part, start))
            with member.zip_file.open(member.info) as source, unpacked.open("wb") as file:
                shutil.copyfileobj(source, file, 2**20)  # raises unless the CRC-32 matches
    except _DAMAGED as error:
        member.part.unlink(missing_ok=True)
        unpacked.unlink(missing_ok=True)
        raise InputError(f"{member.path.name} arrived damaged ({error}) and was discarded; run again") from None
    member.path.parent.mkdir(exist_ok=True)
    unpacked.replace(member.path)
    member.part.unlink(missing_ok=True)


def _download_whole(client: Client, root: Path, archives: list[Archive], dry_run: bool) -> None:
    parts = {a: root / _WORK_FOLDER / f"{a.id}-{a.size}.part" for a in archives if not a.path(root).exists()}
    n_bytes = sum(archive.size - _bytes_there(part) for archive, part in parts.items())
    client.say(f"{_amount(n_bytes)} to download for {len(parts)} whole archives, which stay in {root}")
    if dry_run:
        return
    _check_room(root, n_bytes)
    with _progress_bar(n_bytes) as bar:
        for archive, part in parts.items():
            client.resume(archive.download_url, 0, archive.size, part, bar.update, needs_ranges=False)
            with part.open("rb") as file:
                md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
            if archive.computed_md5 and md5 != archive.computed_md5.lower():
                part.unlink()
                raise InputError(f"{archive.name!r} arrived with the wrong MD5 and was discarded; run again")
            part.replace(archive.path(root))


@contextmanager
def _or_by_hand(root: Path) -> Iterator[None]:
    try:
        yield
    except ScriptsRefused as error:
        raise InputError(
            f"{error}; in a browser, download the zip files of https://doi.org/10.6084/m9.figshare.{ARTICLE}, unpack "
            f"them so that {root} holds '{layout.SCENES}' and '{layout.CHARACTERIZATION}', and run "
            "`sasfid airsas check`"
        ) from None


@contextmanager
def _sole_use(root: Path) -> Iterator[None]:
    try:
        (root / _WORK_FOLDER).mkdir(parents=True, exist_ok=True)
        with FileLock(root / _WORK_FOLDER / "lock", blocking=False):
            yield
    except Timeout:
        raise InputError(f"{root}: another fetch is writing there") from None
    except OSError as error:
        raise InputError(f"{error.filename or root}: {error.strerror or error}") from None


def fetch(
    root: Path,
    sets: Collection[tuple[int, int]],
    *,
    api_url: str,
    say: Callable[[str], None],
    n_scenes: int | None = None,
    whole_archive: bool = False,
    dry_run: bool = False,
) -> None:
    """Put the characterization tables, and the first `n_scenes` of each (target, environment), under `root`."""
    with _sole_use(root), _or_by_hand(root), requests.Session() as session, ExitStack() as stack:
        client = Client(session, say)
        archives = list_archives(client, api_url)
        if whole_archive:
            _download_whole(client, root, archives, dry_run)
            if dry_run:
                return
        try:
            members = [member for archive in archives for member in _members(client, root, archive, sets, stack)]
        except RangesRefused as error:
            whole = _amount(sum(archive.size for archive in archives))
            raise InputError(f"{error}, so single files cannot be taken; --whole-archive gets all {whole}") from None

        chosen = _select(members, sets, n_scenes)
        missing = [member for member in chosen if not _is_there(member)]
        to_go, on_disk = sum(member.bytes_to_go for member in missing), sum(m.info.file_size for m in missing)
        say(
            f"{_amount(to_go)} to download for {len(missing)} files, {_amount(on_disk)} unpacked; "
            f"{len(chosen) - len(missing)} more are already there"
        )
        if dry_run:
            return
        _check_room(root, on_disk + max((member.bytes_to_go for member in missing), default=0))
        with _progress_bar(to_go) as bar:
            for member in missing:
                _take(client, member, bar)
        say(f"{len(chosen)} files verified in {root}")
