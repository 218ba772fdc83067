"""The AirSAS article on figshare: its list of zip files, and downloading them whole."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from tqdm import tqdm

from sas_fidelity.airsas.download import Client, ScriptsRefused
from sas_fidelity.airsas.layout import CHARACTERIZATION, SCENES
from sas_fidelity.core.errors import InputError

ARTICLE = 26961892
WORK_FOLDER = ".download"
_PAGE_SIZE, _MAX_PAGES = 100, 100


class Archive(BaseModel, frozen=True):
    """One entry of figshare's list of an article's files."""

    id: int
    name: str
    size: int = Field(ge=0)
    download_url: str
    computed_md5: str = ""

    def path(self, root: Path) -> Path:
        return root / f"figshare-{self.id}.zip"


def bytes_there(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def amount(n_bytes: int) -> str:
    return str(tqdm.format_sizeof(n_bytes, "B"))


def progress_bar(n_bytes: int) -> tqdm:
    return tqdm(total=n_bytes, unit="B", unit_scale=True, mininterval=1, ncols=100, disable=n_bytes == 0)


def check_room(root: Path, n_bytes: int) -> None:
    free = shutil.disk_usage(root).free
    if free < n_bytes:
        raise InputError(f"{root}: {amount(n_bytes)} are needed, but only {amount(free)} are free")


@contextmanager
def or_by_hand(root: Path) -> Iterator[None]:
    try:
        yield
    except ScriptsRefused as error:
        raise InputError(
            f"{error}; in a browser, download the zip files of https://doi.org/10.6084/m9.figshare.{ARTICLE}, unpack "
            f"them so that {root} holds '{SCENES}' and '{CHARACTERIZATION}', and run `sasfid airsas check`"
        ) from None


def list_archives(client: Client, api_url: str) -> list[Archive]:
    """The article's zip files, from every page of the listing."""
    url = f"{api_url.rstrip('/')}/articles/{ARTICLE}/files"
    files: dict[int, Archive] = {}
    for page in range(1, _MAX_PAGES + 1):
        try:
            listed = TypeAdapter(list[Archive]).validate_python(client.json(f"{url}?{page=}&page_size={_PAGE_SIZE}"))
        except ValidationError:
            raise InputError(f"{url}: the answer is not figshare's list of files") from None
        if all(file.id in files for file in listed):
            break
        files |= {file.id: file for file in listed}
    archives = [file for file in files.values() if file.name.lower().endswith(".zip")]
    if not archives:
        raise InputError(f"{url}: the article lists no zip file")
    for archive in archives:  # the API's documented address for scripts
        client.other_addresses[archive.download_url] = f"{api_url.rstrip('/')}/file/download/{archive.id}"
    return archives


def download_whole(client: Client, root: Path, archives: list[Archive], dry_run: bool) -> None:
    parts = {a: root / WORK_FOLDER / f"{a.id}-{a.size}.part" for a in archives if not a.path(root).exists()}
    n_bytes = sum(archive.size - bytes_there(part) for archive, part in parts.items())
    client.say(f"{amount(n_bytes)} to download for {len(parts)} whole archives, which stay in {root}")
    if dry_run:
        return
    check_room(root, n_bytes)
    with progress_bar(n_bytes) as bar:
        for archive, part in parts.items():
            client.resume(archive.download_url, 0, archive.size, part, bar.update, needs_ranges=False)
            with part.open("rb") as file:
                md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
            if archive.computed_md5 and md5 != archive.computed_md5.lower():
                part.unlink()
                raise InputError(f"{archive.name!r} arrived with the wrong MD5 and was discarded; run again")
            part.replace(archive.path(root))
