"""`focused mcp`, through the SDK's own client."""

import asyncio
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

from benchmarks.server import without_proxies
from tests.pages import page, tree


def with_client(talk, *words, env=None):
    """In a thread of its own, since another test's Playwright may have left an event loop in this one."""

    async def session():
        arguments = ["-m", "focused", "mcp", *map(str, words)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=env or without_proxies())
        async with asyncio.timeout(120), Client(server) as client:
            await talk(client)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, session()).result()


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def test_an_agent_lists_searches_and_reads_but_cannot_crawl(work):
    extra = "<h2 id=air>Airships</h2><p>A zeppelin carried the lithium battery over the sea.</p>"
    work.replay({"http://h0.test/0": page(0, extra=extra)})

    async def talk(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"list_topics", "search", "read_page", "read_sheet"}
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert [(one["name"], one["items"]) for one in (await call(client, "list_topics"))["topics"]] == [("topic", 1)]
        [hit] = (await call(client, "search", topic="topic", query="zeppelin"))["hits"]
        assert "## Airships" in (await call(client, "read_page", topic="topic", url=hit["url"]))["markdown"]
        [hit] = (await call(client, "search", query="What did the zeppelin carry?"))["hits"]
        [passage] = hit["passages"]
        assert (hit["topic"], passage["url"], passage["headings"]) == ("topic", f"{hit['url']}#air", ["Airships"])
        read = await call(client, "read_page", topic="topic", url=passage["url"], start=passage["start"], length=23)
        assert (read["markdown"], read["next"]) == ("## Airships\n\nA zeppelin", passage["start"] + 23)
        refused = await client.call_tool("search", {"topic": str(work.data), "query": "x"})
        assert refused.is_error and "Unknown topic" in refused.content[0].text
        assert (await client.call_tool("crawl", {"topic": "topic"})).is_error

    with_client(talk, work.data, "--folder", work.path)


def test_an_agent_sorts_hits_by_a_field_of_their_records(work):
    def cell(number, price):
        product = {"@type": "Product", "name": f"Cell {number}", "offers": {"@type": "Offer", "price": price}}
        return page(number, head=f'<script type="application/ld+json">{json.dumps(product)}</script>')

    web = {f"http://h0.test/{number}": cell(number, price) for number, price in enumerate([20, 100, 9])}
    work.seeds(*web).replay(web, threshold=0, records="product")

    async def talk(client):
        for topic, sort, prices in [("topic", "price", [9, 20, 100]), ("", "-price", [100, 20, 9])]:
            found = await call(client, "search", topic=topic, query="battery", sort=sort)
            assert [hit["records"][0]["price"] for hit in found["hits"]] == prices
        refused = await client.call_tool("search", {"topic": "topic", "query": "battery", "sort": "prise"})
        assert refused.is_error and "No item has a field 'prise'" in refused.content[0].text

    with_client(talk, work.data, "--folder", work.path)


def test_with_the_flag_an_agent_answers_a_sheet(work):
    work.replay({"http://h0.test/0": page(0, "/1", "/2"), "http://h0.test/1": page(1), "http://h0.test/2": page(2)})

    async def talk(client):
        sheet = await call(client, "read_sheet", topic="topic")
        first, second, third = (one["url"] for one in sheet["pages"])
        assert "sheet_would_pay" in sheet["trust"] and all(one["excerpt"] for one in sheet["pages"])
        for wrong in (first, "http://h0.test/none"):
            answer = {"topic": "topic", "wanted": [first], "unwanted": [wrong]}
            assert (await client.call_tool("answer_sheet", answer)).is_error
        assert not list(work.topic.glob("*/verdicts/*"))
        assert (await call(client, "answer_sheet", topic="topic", wanted=[first], unwanted=[second]))["stored"] == 2
        assert first in work.items() and second not in work.items()
        assert [one["url"] for one in (await call(client, "read_sheet", topic="topic"))["pages"]] == [third]

    with_client(talk, work.data, "--folder", work.path, "--allow-verdicts")


def test_with_one_collection_named_it_reaches_no_other(work):
    work.replay({"http://h0.test/0": page(0)})
    shutil.copytree(work.topic, work.path / "topics" / "private")

    async def talk(client):
        assert "create_topic" not in {tool.name for tool in (await client.list_tools()).tools}
        assert [one["name"] for one in (await call(client, "list_topics"))["topics"]] == ["topic"]
        refused = await client.call_tool("search", {"topic": "private", "query": "x"})
        assert refused.is_error and "Unknown topic" in refused.content[0].text

    with_client(talk, work.data, "--folder", work.path, "--allow-crawl")


def test_with_the_flag_it_creates_a_topic_and_crawls(tmp_path, serve):
    async def talk(client):
        assert (await client.call_tool("create_topic", {"name": "../up", "about": "cells"})).is_error
        await call(client, "create_topic", name="cells", about="lithium battery cathodes", seeds=["http://h0.test/0"])
        await call(client, "crawl", topic="cells", more_pages=6)
        while (topic := (await call(client, "list_topics"))["topics"][0])["state"] == "running":
            await asyncio.sleep(0.2)
        assert (topic["state"], topic["pages"]) == ("finished", 6)
        assert (await call(client, "search", topic="cells", query="battery"))["hits"]

    with_client(talk, "--allow-crawl", "--folder", tmp_path, "-s", "DOWNLOAD_DELAY=0", env=serve(tree(20)).as_proxy())
