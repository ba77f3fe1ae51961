"""The page's requests. No path is ever taken from one: files are looked up by key."""

import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route
from starlette.types import ASGIApp

from unmingle import demo
from unmingle.errors import UnmingleError
from unmingle.files import writing_to
from unmingle.names import safe_spelling
from unmingle.report.markup import TIMELINE, page_around
from unmingle.web import work
from unmingle.web.downloads import Downloads, contents
from unmingle.web.guard import Guard, size_in_words
from unmingle.web.workspace import Upload, Workspace

Item = TypeVar("Item")

_ASSETS = Path(__file__).parent / "assets"
# A question about a job is answered as soon as it ends, or else after this long.
_POLL_SECONDS = 1.0
_GONE = "unmingle no longer has that file; reload the page and add it again"


def application(space: Workspace, upload_limit: int, segmentation: Path | None) -> ASGIApp:
    site = _Site(space, upload_limit, segmentation)
    routes = [
        Route("/", site.page),
        Route("/demo", site.demo, methods=["POST"]),
        Route("/uploads", site.upload, methods=["POST"]),
        Route("/uploads/{key}", site.uploaded),
        Route("/uploads/{key}", site.remove, methods=["DELETE"]),
        Route("/uploads/{key}/preview", site.preview, methods=["POST"]),
        Route("/jobs", site.separate, methods=["POST"]),
        Route("/jobs/{key}", site.job),
        Route("/jobs/{key}", site.remove, methods=["DELETE"]),
        Route("/jobs/{key}/tracks/{track:int}", site.track),
        Route("/jobs/{key}/tracks/{track:int}/name", site.rename, methods=["PUT"]),
        Route("/jobs/{key}/files/{name}", site.file),
        Route("/jobs/{key}/zip", site.zip),
    ]
    refused = [UnmingleError, msgspec.DecodeError, UnicodeError, ClientDisconnect]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, _refusal))
    return Guard(app, upload_limit)


@dataclass(frozen=True)
class _Site:
    space: Workspace
    upload_limit: int
    segmentation: Path | None

    def page(self, request: Request) -> Response:
        assets = [*TIMELINE, *(_ASSETS / n for n in ("page.css", "api.js", "help.js", "page.js"))]
        before, after = page_around("unmingle", assets, "connect-src 'self'; media-src 'self'")
        body = (_ASSETS / "page.html").read_text("utf-8")
        limit = {"limit": self.upload_limit, "limit_in_words": size_in_words(self.upload_limit)}
        return HTMLResponse(before + body.format_map(limit) + after)

    async def demo(self, request: Request) -> Response:
        def copied(path: Path, name: str) -> dict[str, str]:
            with self.space.new_upload(name + path.suffix) as upload:
                shutil.copyfile(path, upload.path)
            return _described(upload)

        samples = [copied(path, name) for name, path in demo.SAMPLES.items()]
        return JSONResponse({"recording": copied(demo.MIXTURE, "demo"), "samples": samples})

    async def upload(self, request: Request) -> Response:
        name = request.query_params.get("name", "recording")
        with writing_to(self.space.folder), self.space.new_upload(name) as upload:
            with upload.path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            await run_in_threadpool(work.check_upload, upload.path)
        return JSONResponse(_described(upload))

    async def uploaded(self, request: Request) -> Response:
        return JSONResponse(_described(_found(self.space.uploads, request.path_params["key"])))

    async def remove(self, request: Request) -> Response:
        self.space.remove(request.path_params["key"])
        return JSONResponse({})

    async def preview(self, request: Request) -> Response:
        recording = _found(self.space.uploads, request.path_params["key"])
        return JSONResponse({"key": self.space.start(partial(work.preview, recording)).key})

    async def separate(self, request: Request) -> Response:
        order = msgspec.json.decode(await request.body(), type=work.Order)
        keys = [order.recording, *(sample.key for sample in order.samples)]
        uploads = {key: _found(self.space.uploads, key) for key in keys}
        job = self.space.start(partial(work.separate, order, uploads, self.segmentation))
        return JSONResponse({"key": job.key})

    async def job(self, request: Request) -> Response:
        job = _found(self.space.jobs, request.path_params["key"])
        await run_in_threadpool(wait, [job.result], _POLL_SECONDS)
        if not job.result.done():
            return JSONResponse({"stage": job.stage, "done": job.done})
        return JSONResponse({"files": list(job.result.result().files())})

    def track(self, request: Request) -> Response:
        return FileResponse(_at(self._downloads(request).tracks, request), media_type="audio/wav")

    async def rename(self, request: Request) -> Response:
        downloads = self._downloads(request)
        name = msgspec.json.decode(await request.body(), type=str)
        downloads.rename(_at(downloads.report.names, request), name)
        return JSONResponse({"files": list(downloads.files())})

    def file(self, request: Request) -> Response:
        name = request.path_params["name"]
        source = _found(self._downloads(request).files(), name)
        if isinstance(source, Path):
            return FileResponse(source, headers=_attachment(name))
        return Response(contents(source), headers=_attachment(name))

    def zip(self, request: Request) -> Response:
        downloads = self._downloads(request)
        stem = safe_spelling(Path(downloads.report.description["title"]).stem)
        return StreamingResponse(downloads.zipped(stem), headers=_attachment(f"{stem}.zip"))

    def _downloads(self, request: Request) -> Downloads:
        job = _found(self.space.jobs, request.path_params["key"])
        if not job.result.done():
            raise HTTPException(409, "the tracks are not ready yet")
        return job.result.result()


def _found(items: Mapping[str, Item], key: str) -> Item:
    if key not in items:
        raise HTTPException(404, _GONE)
    return items[key]


def _at(items: Sequence[Item], request: Request) -> Item:
    track: int = request.path_params["track"]
    if track >= len(items):
        raise HTTPException(404, "there is no such track")
    return items[track]


def _described(upload: Upload) -> dict[str, str]:
    return {"key": upload.key, "file": upload.name}


def _attachment(name: str) -> dict[str, str]:
    return {
        "content-disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}",
        "content-type": "application/octet-stream",
    }


def _refusal(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
