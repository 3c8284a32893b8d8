import copy

import numpy as np
import pytest

from turbotrend.core.stack import Stack, renamed, stacked


@pytest.mark.parametrize(
    "change",
    [
        lambda stack: None,
        lambda stack: stack.pop("a"),
        lambda stack: stack.update(b=np.ones(4)),
        lambda stack: stack.update(a=stack.pop("a")),
        lambda stack: stack.update(d=np.ones(4)),
    ],
)
@pytest.mark.parametrize("rows", [slice(1, 3), np.array([3, 0])])
def test_the_array_is_what_the_columns_hold_now(change, rows):
    stack = Stack("abc", np.arange(12.0).reshape(3, 4))
    change(stack)
    for columns in (stack, copy.deepcopy(stack), renamed(stack, {"c": 0, "b": 1})):
        next(iter(columns.values()))[:] += 100
        assert stacked(columns, rows).tolist() == [column[rows].tolist() for column in columns.values()]


def test_a_whole_stack_is_not_copied():
    array = np.zeros((2, 5))
    assert np.shares_memory(stacked(renamed(Stack("ab", array), {"a": 1, "b": 2})), array)
