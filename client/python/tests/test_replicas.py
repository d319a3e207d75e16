import asyncio
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import waypost
from waypost import api, errors

TO_THE_WELL = ("valley", (-100, 0, -90), (60, 0, 50))


def test_no_call_is_lost_when_a_replica_is_killed(replicas):
    servers, options = replicas

    def ask(number):
        if number == 200:
            servers[0].process.kill()
        return client.find_path(*TO_THE_WELL).outcome

    with waypost.Client(**options) as client, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(400))) == [api.PathOutcome.COMPLETE] * 400
        servers[1].process.kill()
        servers[1].process.wait()
        with pytest.raises(errors.UnavailableError, match=r"127\.0\.0\.1"):
            client.list_maps()


def test_nor_is_one_lost_with_asyncio(replicas):
    servers, options = replicas

    async def bot(client, is_killer):
        outcomes = []
        for number in range(50):
            if is_killer and number == 25:
                servers[1].process.kill()
            outcomes.append((await client.find_path(*TO_THE_WELL)).outcome)
        return outcomes

    async def run():
        async with waypost.AsyncClient(**options) as client:
            return await asyncio.gather(*(bot(client, number == 0) for number in range(8)))

    assert asyncio.run(run()) == [[api.PathOutcome.COMPLETE] * 50] * 8


def test_a_stream_opens_on_a_replica_that_answers(serve, tmp_path):
    endpoints = [f"unix:{tmp_path}/nobody", serve().address]
    queries = [api.StreamPathsRequest(7, api.FindPathRequest(*TO_THE_WELL))]

    async def stream():
        async with waypost.AsyncClient(endpoints) as client:
            return [reply.id for _ in endpoints async for reply in client.stream_paths(queries)]

    with waypost.Client(endpoints) as client:
        assert [reply.id for _ in endpoints for reply in client.stream_paths(queries)] == [7, 7]
    assert asyncio.run(stream()) == [7, 7]


def test_a_wrong_token_is_refused(serve):
    server = serve("auth.tokens = ['the-right-token']")
    with waypost.Client(server.address, token="wrong") as client, pytest.raises(errors.UnauthenticatedError):
        client.list_maps()


def test_a_deadline_ends_a_call(client):
    with pytest.raises(errors.DeadlineExceededError):
        client.with_deadline(0).list_maps()
    assert client.list_maps().maps


@pytest.mark.parametrize(("code", "tries"), [(grpc.StatusCode.RESOURCE_EXHAUSTED, 3), (grpc.StatusCode.NOT_FOUND, 1)])
def test_only_a_passing_error_is_retried_and_each_try_names_its_map(code, tries):
    maps = []

    def refuse(_, context):
        maps.append(dict(context.invocation_metadata())["x-waypost-map"])
        context.abort(code, "no")

    methods = {"FindPaths": grpc.unary_unary_rpc_method_handler(refuse)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("waypost.v1.NavigationService", methods)]
    )
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with waypost.Client(address, retries=waypost.Retries(3)) as client, pytest.raises(waypost.WaypostError) as caught:
        client.find_paths([api.FindPathRequest(*TO_THE_WELL)])
    server.stop(None)
    assert (caught.value.code, maps) == (code, ["valley"] * tries)


@pytest.mark.parametrize(
    "options",
    [
        {"endpoints": []},
        {"endpoints": "ftp://host"},
        {"endpoints": "http://host", "tls": waypost.Tls()},
        {"endpoints": "unix:socket", "tls": waypost.Tls()},
        {"tls": waypost.Tls(key=b"key")},
        {"token": "two\nlines"},
    ],
)
def test_options_that_cannot_work_are_refused_at_once(options):
    with pytest.raises(ValueError):
        waypost.Client(**options)
