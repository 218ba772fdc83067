"""The AirSAS article on figshare: its list of zip files."""

from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sas_fidelity.airsas.download import Client
from sas_fidelity.core.errors import InputError

ARTICLE = 26961892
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
