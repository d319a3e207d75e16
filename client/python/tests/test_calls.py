import asyncio
import math
import pickle
import re

import pytest
from google.protobuf import descriptor_pool

import waypost
from waypost import api, errors

TO_THE_WELL = ("valley", (-100, 0, -90), (60, 0, 50))


def test_a_path_is_plain_tuples(client):
    path = client.find_path(*TO_THE_WELL, shape=api.PathShape.SMOOTH)
    assert path.outcome is api.PathOutcome.COMPLETE
    assert type(path.points[-1]) is tuple and path.points[-1][::2] == (60, 50)
    assert path.length == pytest.approx(sum(map(math.dist, path.points, path.points[1:])), rel=1e-4)


def test_unset_is_told_from_zero(client):
    assert client.find_path(*TO_THE_WELL, max_length=0).outcome is api.PathOutcome.TOO_LONG
    assert client.find_path("valley", (0, 0, 0), (9000, 0, 0)).goal is None


def test_a_field_that_is_a_keyword_gains_an_underscore(client):
    journey = client.plan_journey(api.Place("harbour", (20, 30, 2)), api.Place("valley", (-100, 0, -90)))
    assert [leg.link for leg in journey.legs if leg.link] == ["transport/9000", "tower-lift", "valley-gate"]
    assert (journey.legs[0].from_.map, journey.legs[-1].to.map) == ("harbour", "valley")


def test_every_call_of_the_schema_reaches_the_server(client):
    names = ["Collision", "Deck", "Journey", "Map", "Motion", "Navigation"]
    services = [descriptor_pool.Default().FindServiceByName(f"waypost.v1.{name}Service") for name in names]
    for method in (method for service in services for method in service.methods if not method.client_streaming):
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()
        assert hasattr(waypost.AsyncClient, name)
        try:
            assert type(getattr(client, name)()).__name__ == method.output_type.name
        except errors.InvalidFieldError as error:
            assert "required" in error.message


def test_a_refusal_is_raised_by_its_reason(client):
    with pytest.raises(errors.MapNotFoundError, match='did you mean "valley"') as caught:
        client.get_map("vally")
    assert pickle.loads(pickle.dumps(caught.value)).reason == "MAP_NOT_FOUND"


def test_each_reason_has_a_class_and_a_newer_one_has_that_of_its_code():
    codes = {"OVERLOADED": 8, "DEADLINE_EXCEEDED": 4, "UNAUTHENTICATED": 16, "ADMIN_ONLY": 7, "INTERNAL": 13}
    for reason in list(api.ErrorReason)[1:]:
        error = errors.from_item(api.ItemError(codes.get(reason.name, 2), reason.name))
        assert type(error).__name__ == reason.name.title().replace("_", "") + "Error"
    assert type(errors.from_item(api.ItemError(5, "MOON_NOT_FOUND"))) is errors.NotFoundError


def test_a_bad_item_fails_alone(client):
    good, bad = client.find_paths([api.FindPathRequest(*TO_THE_WELL), api.FindPathRequest("valley")]).results
    assert good.path.points and good.error is None
    assert isinstance(errors.from_item(bad.error), errors.InvalidFieldError)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"start": (1, 2)}, "start: not enough values"),
        ({"filter": {"zones": []}}, "filter: expected a waypost.api.Filter"),
        ({"filter": api.Filter(zones="door")}, "filter: zones: expected a sequence"),
        ({"filter": api.Filter(avoid=[api.Avoid(api.Sphere(), api.Bounds())])}, "bounds: cannot be given with sphere"),
    ],
)
def test_a_value_that_cannot_be_sent_is_named(given, words):
    with waypost.Client() as client, pytest.raises((TypeError, ValueError), match=words):
        client.find_path("valley", **given)


def queries():
    yield from (api.StreamPathsRequest(number, api.FindPathRequest(*TO_THE_WELL)) for number in range(20))
    raise KeyError("the caller's own")


def test_a_stream_answers_what_was_sent_and_then_raises_the_callers_fault(client):
    answered = []
    with pytest.raises(KeyError):
        for reply in client.stream_paths(queries(), map="valley"):
            answered.append((reply.id, reply.path.outcome))
    assert sorted(answered) == [(number, api.PathOutcome.COMPLETE) for number in range(20)]


def test_asyncio_streams_over_a_unix_socket(serve, tmp_path):
    address = f"unix:{tmp_path}/socket"
    serve(listen=address)
    answered = []

    async def run():
        async with waypost.AsyncClient(address) as client:
            async for reply in client.stream_paths(queries()):
                answered.append(reply.id)

    with pytest.raises(KeyError):
        asyncio.run(run())
    assert sorted(answered) == list(range(20))
