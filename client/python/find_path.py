"""Finds paths in Waypost's demo world. See docs/other-languages.md.

Usage: [WAYPOST_TOKEN=...] python find_path.py [ADDRESS]
"""

import os
import sys

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status
from waypost.v1.common_pb2 import PathOutcome, Vec3
from waypost.v1.navigation_pb2_grpc import NavigationServiceStub
from waypost.v1.path_pb2 import FindPathRequest, FindPathResponse, FindPathsRequest

MAP = "valley"
CAMP = Vec3(x=-100, z=-90)
WELL = Vec3(x=60, z=50)
FAR_AWAY = Vec3(x=9000, z=9000)
DEADLINE_SECONDS = 5


def metadata(map_name: str) -> tuple[tuple[str, str], ...]:
    """The map's name lets a proxy keep each map on one replica."""
    headers = [("x-waypost-map", map_name)]
    if token := os.environ.get("WAYPOST_TOKEN"):
        headers.append(("authorization", f"Bearer {token}"))
    return tuple(headers)


def reason(error: grpc.RpcError) -> str:
    """The server's fixed key for an error. Empty if the error is not the server's, as when it cannot be reached."""
    status = rpc_status.from_call(error) if isinstance(error, grpc.Call) else None
    if status is not None:
        info = ErrorInfo()
        for detail in status.details:
            if detail.Unpack(info):
                return info.reason
    return ""


def show(path: FindPathResponse) -> None:
    """Finding no path is not an error, so look at the outcome before the points."""
    outcome = PathOutcome.Name(path.outcome)
    if path.outcome in (PathOutcome.PATH_OUTCOME_COMPLETE, PathOutcome.PATH_OUTCOME_PARTIAL):
        print(f"{outcome}: {path.length:.1f} m")
        for point in path.points:
            print(f"  {point.x:.1f} {point.y:.1f} {point.z:.1f}")
    else:
        print(f"{outcome}: no path")


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"Expected {what}")


def find_one_path(navigation: NavigationServiceStub) -> None:
    query = FindPathRequest(map=MAP, start=CAMP, goal=WELL)
    path = navigation.FindPath(query, timeout=DEADLINE_SECONDS, metadata=metadata(query.map))
    show(path)
    expect(path.outcome == PathOutcome.PATH_OUTCOME_COMPLETE and len(path.points) >= 2, "a path to the well")


def find_a_batch(navigation: NavigationServiceStub) -> None:
    batch = FindPathsRequest(
        queries=[
            FindPathRequest(map=MAP, start=WELL, goal=FAR_AWAY),
            FindPathRequest(map=MAP, start=WELL),  # It has no goal, so it fails alone.
            FindPathRequest(map=MAP, start=WELL, goal=CAMP),
        ]
    )
    results = navigation.FindPaths(batch, timeout=DEADLINE_SECONDS, metadata=metadata(MAP)).results
    for result in results:
        if result.HasField("error"):
            print(f"{result.error.reason}: {result.error.message}")
        else:
            show(result.path)
    expect(len(results) == 3, "a result for each query")
    expect(results[0].path.outcome == PathOutcome.PATH_OUTCOME_GOAL_OFF_MAP, "the first goal to be off the map")
    expect(results[1].error.reason == "INVALID_FIELD", "the second query to fail")
    expect(results[2].path.outcome == PathOutcome.PATH_OUTCOME_COMPLETE, "the third query to find a path")


def ask_for_a_missing_map(navigation: NavigationServiceStub) -> None:
    query = FindPathRequest(map="vallley", start=CAMP, goal=WELL)
    try:
        navigation.FindPath(query, timeout=DEADLINE_SECONDS, metadata=metadata(query.map))
    except grpc.RpcError as error:
        if reason(error) != "MAP_NOT_FOUND":
            raise
        print(f"{reason(error)}: {error.details()}")
    else:
        sys.exit("Expected a misspelt map to be refused")


def main() -> None:
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051"
    # Keep one channel for the life of the program. Threads can share it, and it reconnects by itself.
    with grpc.insecure_channel(address) as channel:
        navigation = NavigationServiceStub(channel)
        try:
            find_one_path(navigation)
            find_a_batch(navigation)
            ask_for_a_missing_map(navigation)
        except grpc.RpcError as error:
            sys.exit(f"{reason(error) or error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
