"""Tests for checks.star. "triage test" calls each function whose name starts with test_."""

load("checks.star", "triage_dump")

def waiter(name):
    return walk(thread = name, frames = [frame(function = "com.example.Pool.acquire")])

def test_three_waiters_are_reported():
    found = triage_dump(dump(walks = [waiter("a"), waiter("b"), waiter("c")]))
    assert.eq(found.message, "3 threads wait for a connection: a, b, c")

def test_one_waiter_is_not():
    assert.eq(triage_dump(dump(walks = [waiter("a"), walk(thread = "main")])), None)
