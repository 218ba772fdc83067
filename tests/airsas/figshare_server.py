"""A loopback server written to figshare's API documentation: a paged list of files, and signed, ranged downloads."""

import hashlib
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Figshare(ThreadingHTTPServer):
    """Serves `files`, by name. The other attributes make it misbehave, or say what it did."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = files
        self.ranges = True
        self.largest_page = 1000
        self.md5 = None  # to list for every file, in place of the true one
        self.errors = []  # (status, headers) of the next answers
        self.screen = {}  # (status, headers) of every answer, by the start of the path
        self.cut_after = None  # bytes of each download, after which the connection drops
        self.hang_after = None  # bytes in all, after which a download hangs until `released`
        self.hanging, self.released = threading.Event(), threading.Event()
        self.n_sent = 0
        self.signatures = set()

    def listing(self):
        return [
            {
                "id": number,
                "name": name,
                "size": len(data),
                "is_link_only": False,
                "download_url": f"{self.url}/files/{number}",
                "supplied_md5": "",
                "computed_md5": self.md5 or hashlib.md5(data).hexdigest(),
            }
            for number, (name, data) in enumerate(self.files.items())
        ]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), body=b"", length=None):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        if server.errors:
            self.answer(*server.errors.pop(0))
        elif screened := [answer for start, answer in server.screen.items() if url.path.startswith(start)]:
            self.answer(*screened[0])
        elif url.path == "/v2/articles/26961892/files":
            page, size = int(query.get("page", 1)), min(int(query.get("page_size", 10)), server.largest_page)
            self.answer(200, body=json.dumps(server.listing()[(page - 1) * size : page * size]).encode())
        elif url.path.startswith(("/files/", "/v2/file/download/")):
            server.signatures.add(signature := f"n{server.n_sent}")
            self.answer(302, {"Location": f"{server.url}/signed{url.path}?signature={signature}"})
        elif url.path.startswith("/signed/") and query.get("signature") in server.signatures:
            server.signatures.remove(query["signature"])  # it expires at once
            self.download(list(server.files.values())[int(url.path.rpartition("/")[2])])
        else:
            self.answer(404)

    def download(self, data):
        server, status, headers = self.server, 200, {}
        if server.ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            first, last = int(asked[1]), min(int(asked[2]), len(data) - 1)
            status, headers = 206, {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
            data = data[first : last + 1]
        body = data[: server.cut_after]
        hangs = server.hang_after is not None and server.n_sent + len(body) > server.hang_after
        body = body[: server.hang_after - server.n_sent] if hangs else body
        server.n_sent += len(body)
        self.answer(status, headers, body, len(data))
        if hangs:
            server.hang_after = None
            server.hanging.set()
            server.released.wait(60)
