"""Where runs are kept: the project's own SQLite store, or whatever MLFLOW_TRACKING_URI names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL

from sas_fidelity.core.errors import InputError

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"

_SQLITE = re.compile(r"sqlite(\+\w+)?://(/(?P<path>.*?))?(?P<options>\?\w+=[^/]*)?", re.DOTALL)


@dataclass(frozen=True)
class Location:
    uri: str  # means the same from any folder
    words: str  # for messages, so without a password
    file: Path | None = None  # of an SQLite database

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def is_database(self) -> bool:
        return self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))


def locate(root: Path) -> Location:
    """The store of the project in `root`. A relative database is in the project, whichever folder is current."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "").strip()
    if not uri:
        return Location(database_uri(root / DATABASE), str(root / DATABASE), (root / DATABASE).resolve())
    words = f"MLFLOW_TRACKING_URI ({without_password(uri)})"
    if sqlite := _SQLITE.fullmatch(uri):
        if sqlite["path"] in (None, "", ":memory:") or sqlite["path"].startswith("file:"):
            raise InputError(f"{words}: name the database's file, as in sqlite:///runs.db")
        file = _database_file(root, sqlite["path"])
        return Location(database_uri(file) + (sqlite["options"] or ""), words, file)
    if uri.startswith("databricks"):
        raise InputError(
            f"{words}: Databricks is not supported, since its experiments must be named by workspace paths; unset "
            "the variable to track locally, or name a server (http://HOST:PORT) or a database"
        )
    if uri.startswith("file:") or "://" not in uri:
        raise InputError(f"{words}: expected a server (http://HOST:PORT) or a database, not a folder")
    return Location(uri, words)


def _database_file(root: Path, path: str) -> Path:
    """%20 is a space, as in any URI, unless the file or folder as written is the one that exists."""
    decoded, as_written = (root / Path(text).expanduser() for text in (unquote(path), path))
    return max(decoded, as_written, key=lambda file: (file.exists(), file.parent.exists())).resolve()


def database_uri(file: Path) -> str:
    return URL.create("sqlite", database=str(file.resolve())).render_as_string()


def without_password(text: str) -> str:
    """A database's password may hold a slash, but digits before a slash are a server's port."""
    text = re.sub(r"(?i)(password|pwd)=[^&;\s]*", r"\1=", text)
    return re.sub(r"://([^/:\s]+:(?!\d+/)[^@\s]*)?[^/\s]*@", "://", text)
