"""The two kinds of layer. Each has views of the network's parameters and gradient, and room for a batch of rows."""

import numpy as np

from agents.network.activations import ReLU, Tanh
from agents.network.arrays import aligned_zeros
from agents.network.products import Products, product_transposed
from rlglue import compiled, kernel
from rlglue.marks import each


@compiled(checked=False)
class HiddenLayer:
    """h = f(x W + b), where f is the activation.

    Attributes:
        outputs: h, from the latest `forward`.
        errors: What the layer above passes down to h.
    """

    def __init__(
        self,
        parameters: np.ndarray,
        gradient: np.ndarray,
        width: int,
        batch: int,
        products: Products,
        activation: ReLU | Tanh,
    ) -> None:
        self.products, self.activation = products, activation
        self.weights, self.bias = parameters[:-width].reshape(-1, width), parameters[-width:]
        self.weight_gradient, self.bias_gradient = gradient[:-width].reshape(-1, width), gradient[-width:]
        self.outputs, self.errors = aligned_zeros(batch, width), aligned_zeros(batch, width)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        outputs = self.outputs[: len(inputs)]
        self.products.multiply(inputs, self.weights, outputs)
        self.activation.apply(outputs, self.bias)
        return outputs

    def forward_one_hot(self, index: int) -> np.ndarray:
        """`forward` for one row that has a single 1, so that x W is a row of W."""
        outputs = self.outputs[:1]
        for unit in each(len(self.bias)):
            outputs[0, unit] = self.weights[index, unit]
        self.activation.apply(outputs, self.bias)
        return outputs

    def backward(self, inputs: np.ndarray) -> None:
        """With e = errors × f's slope:  ∇W ← xᵀ e;  ∇b ← the sum of e's rows."""
        errors = self.errors[: len(inputs)]
        self.activation.multiply_by_slope(errors.ravel(), self.outputs.ravel())
        self.products.multiply(inputs.T, errors, self.weight_gradient)
        _sum_rows(errors, self.bias_gradient)

    def pass_down(self, errors_below: np.ndarray) -> None:
        """errors_below ← e Wᵀ, after `backward`."""
        self.products.multiply_transposed(self.errors[: len(errors_below)], self.weights, errors_below)


@compiled(checked=False)
class OutputLayer:
    """y = h W + b. It stores Wᵀ, whose rows are long, and so quick to work on, even with few outputs."""

    def __init__(
        self, parameters: np.ndarray, gradient: np.ndarray, width: int, batch: int, products: Products
    ) -> None:
        self.products = products
        self.transposed, self.bias = parameters[:-width].reshape(width, -1), parameters[-width:]
        self.transposed_gradient, self.bias_gradient = gradient[:-width].reshape(width, -1), gradient[-width:]
        self.outputs = aligned_zeros(batch, width)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        outputs = self.outputs[: len(inputs)]
        product_transposed(inputs, self.transposed, outputs)
        _add_bias(outputs, self.bias)
        return outputs

    def backward(self, inputs: np.ndarray, errors: np.ndarray) -> None:
        """∇Wᵀ ← eᵀ h;  ∇b ← the sum of e's rows."""
        self.products.multiply(errors.T, inputs, self.transposed_gradient)
        _sum_rows(errors, self.bias_gradient)

    def pass_down(self, errors: np.ndarray, errors_below: np.ndarray) -> None:
        """errors_below ← e Wᵀ."""
        self.products.multiply(errors, self.transposed, errors_below)


@kernel()
def _add_bias(sums: np.ndarray, bias: np.ndarray) -> None:
    for row in range(len(sums)):
        for unit in each(len(bias)):
            sums[row, unit] += bias[unit]


@kernel()
def _sum_rows(errors: np.ndarray, totals: np.ndarray) -> None:
    for unit in each(len(totals)):
        totals[unit] = errors[0, unit]
    for row in range(1, len(errors)):
        for unit in each(len(totals)):
            totals[unit] += errors[row, unit]
