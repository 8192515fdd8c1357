"""Scrapy's response as the crawl's core takes it."""

import scrapy

from focused.http.content import join_headers
from focused.records import Response


def plain_response(response: scrapy.http.Response) -> Response:
    pairs = (
        (name.decode("latin-1"), value.decode(errors="surrogateescape"))
        for name, values in response.headers.items()
        for value in values
    )
    return Response(response.status, join_headers(pairs), response.body, response.meta.get("download_latency", 0.0))
