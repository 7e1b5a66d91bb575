"""tinygrad differentiates a small network. It exports and reloads the binary of every kernel."""

import numpy as np

from . import Trial, require


def run(trial: Trial) -> None:
    trial.run_module(__name__, env={"DEV": "CL"})


def main() -> None:
    from tinygrad import Device, Tensor

    require(Device.DEFAULT == "CL", f"tinygrad chose {Device.DEFAULT}")
    rng = np.random.default_rng(1)
    pictures, filters, weights = (
        rng.normal(0, 0.3, shape).astype(np.float32) for shape in [(8, 3, 18, 18), (6, 3, 3, 3), (384, 10)]
    )
    labels = rng.integers(0, 10, 8, dtype=np.int32)

    patches = np.lib.stride_tricks.sliding_window_view(pictures.astype(np.float64), (3, 3), axis=(2, 3))
    maps = np.maximum(np.einsum("ncyxij,fcij->nfyx", patches, filters), 0)
    features = maps.reshape(8, 6, 8, 2, 8, 2).max(axis=(3, 5)).reshape(8, -1)
    odds = np.exp(features @ weights)
    chances = odds / odds.sum(axis=1, keepdims=True)

    trained = Tensor(weights)
    scores = Tensor(pictures).conv2d(Tensor(filters)).relu().max_pool2d().flatten(1) @ trained
    loss = scores.sparse_categorical_crossentropy(Tensor(labels))
    (gradient,) = loss.gradient(trained)
    np.testing.assert_allclose(gradient.numpy(), features.T @ (chances - np.eye(10)[labels]) / 8, atol=1e-5)
    np.testing.assert_allclose(loss.item(), -np.log(chances[range(8), labels]).mean(), rtol=1e-5)


if __name__ == "__main__":
    main()
