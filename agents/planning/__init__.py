"""Learned models of the environment, and the queue that orders planning."""

from agents.planning.dense_model import DenseModel
from agents.planning.priority_queue import PriorityQueue
from agents.planning.sparse_model import SparseModel
from agents.planning.table_model import TableModel

__all__ = ["DenseModel", "PriorityQueue", "SparseModel", "TableModel"]
