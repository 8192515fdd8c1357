"""Which of a script's POSTs only read."""

import json

import pytest

from focused.http.reading_posts import ask_for_queries, only_reads

SITE = "http://a.test"


QUERY = {"query": "query Stories($n: Int = 5) { stories(first: $n) { ...Row } } fragment Row on Story { id }"}
MUTATION = {"query": "mutation { like(id: 1) { id } }"}
HASH = {"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "ab"}}}
FORM = "application/x-www-form-urlencoded"
PARTS = '--b\r\nContent-Disposition: form-data; name="action"{}\r\n\r\nload_more\r\n--b--'


def reads(path, body, kind="application/json"):
    return only_reads(SITE + path, kind, (body if isinstance(body, str) else json.dumps(body)).encode())


@pytest.mark.parametrize(
    "request_",
    [
        ("/graphql", QUERY),
        ("/api", [QUERY, {"query": '# mutation\n{ mutation(gene: "} mutation {") { id } }'}]),
        ("/api", QUERY["query"], "application/graphql"),
        ("/graphql", HASH | {"operationName": "GetStories"}),
        ("/graphql", {"id": "9", "operationName": "HomeFeedQuery", "variables": {}}),
        ("/graphql", [HASH | {"operationName": name} for name in ("Stories", "PostList", "ArticleBySlug")]),
        ("/store/book/list", {"pageNum": 2, "order": "date"}),
        ("/api/story", {"id": 3}),
        ("/1/indexes/*/queries", {"requests": [{"indexName": "a", "params": "page=1"}]}, FORM),
        ("/news/_msearch", '{}\n{"query": {"match_all": {}}}\n', "application/x-ndjson"),
        ("/rpc", {"jsonrpc": "2.0", "method": "posts.get", "params": [], "id": 1}),
        ("/wp-admin/admin-ajax.php", "action=load_more_posts&nonce=a1&cat[]=1&cat[]=2", FORM),
        ("/wp-admin/admin-ajax.php", PARTS.format(""), "multipart/form-data; boundary=b"),
        ("/views/ajax", "view_name=news&page=1", FORM),
    ],
)
def test_posts_that_only_read(request_):
    assert reads(*request_)


@pytest.mark.parametrize(
    "request_",
    [
        ("/graphql", MUTATION),
        ("/graphql", [QUERY, MUTATION]),
        ("/graphql", {"query": "query A { a } # }\n mutation B { b }", "operationName": "B"}),
        ("/graphql", {"query": 'query A($a: In = {b: """ \\""" """}) { a },mutation{ b }'}),
        ("/graphql", {"query": "subscription { a }"}),
        ("/graphql?query=mutation{a}", QUERY),
        ("/graphql", '{"query": "mutation { a }", "query": "{ a }"}'),
        ("/list", {"query": "\ufeff mutation GetList { a }", "page": 1}),
        ("/list", "query=mutation%7Ba%7D&page=1", FORM),
        ("/graphql", HASH),
        *(
            ("/graphql", HASH | {"operationName": name})
            for name in ("LikeStory", "GetOrCreateUser", "PostArticle", "ShuffleList")
        ),
        ("/api/posts", {"title": "Hello", "text": "World"}),
        ("/api/story/3/like", {"page": 1}),
        ("/api/story", {"id": 3, "delete": True}),
        ("/api/story", {"id": 3, "_method": "PUT"}),
        ("/api/list", {"email": "a@a.test"}),
        ("/api/list/add", {"id": 3}),
        ("/api/wishList", {"id": 3}),
        ("/warenkorb/list", {"id": 3}),
        ("/ajax", "mode=delete&id=3&page=1", FORM),
        ("/ajax", "action=supprimer&id=3&page=1", FORM),
        ("/api/messages/read", {"id": 3}),
        ("/collect", {"page": 1}),
        ("/search", "q=battery", FORM),
        ("/wp-admin/admin-ajax.php", "action=post_vote&page=1", FORM),
        ("/wp-admin/admin-ajax.php", PARTS.format('; filename="a"'), "multipart/form-data; boundary=b"),
        ("/post", ""),
        ("/list", "[" * 100_000),
    ],
    ids=lambda value: "",
)
def test_posts_that_may_write(request_):
    assert not reads(*request_)


def test_a_client_is_asked_for_the_text_of_a_hashed_query():
    assert [one["errors"][0]["message"] for one in json.loads(ask_for_queries(json.dumps([HASH] * 2).encode()))] == [
        "PersistedQueryNotFound"
    ] * 2
    assert not any(ask_for_queries(json.dumps(sent).encode()) for sent in (HASH | MUTATION, MUTATION, 1, []))
