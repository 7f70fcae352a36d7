"""Measures the encoded solvers: how close they end, and what encoding costs on one machine. Needs scikit-learn."""

import math
import time
import warnings

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.preprocessing import scale

from mxbridge.coding import EncodedLasso, EncodedLogisticRegression, EncodedRidge, RoundPolicy

FRAMES = ["steiner", "paley", "hadamard", "haar", "gaussian", "replication", "identity"]
METHODS = ["lbfgs", "gradient_descent", "block_coordinate_descent"]
DIABETES = load_diabetes(return_X_y=True)
CANCER = scale(load_breast_cancer().data), load_breast_cancer().target


def agreement() -> None:
    print("All workers: largest difference from scikit-learn's coefficients (iterations)")
    cancer_pairs = [(EncodedLogisticRegression(), LogisticRegression(solver="newton-cholesky", tol=1e-12))]
    for name, data, ridge, lasso, more in [
        ("diabetes", DIABETES, 0.1, 0.1, []),
        ("cancer", CANCER, 10, 0.01, cancer_pairs),
    ]:
        pairs = [(EncodedRidge(ridge, method=method), Ridge(ridge)) for method in METHODS]
        for ours, theirs in [*pairs, (EncodedLasso(lasso), Lasso(lasso, tol=1e-14, max_iter=10**5)), *more]:
            difference = np.abs(ours.fit(*data).coef_ - theirs.fit(*data).coef_).max()
            print(f"  {name:<9} {ours!r:<62} {difference:.0e} ({ours.n_iter_})")


def wide_ridge_ratio(frame: str, seed: int) -> float:
    random = np.random.default_rng(seed)
    X = random.normal(size=(120, 200))
    y = X @ random.normal(size=200) + random.normal(size=120)
    answers = np.random.default_rng(seed).permuted(np.tile(np.arange(8) < 3, (200, 1)), axis=1)
    policy = RoundPolicy(delays=np.where(answers, 0, math.inf))
    best = Ridge(6).fit(X, y)
    optimum = np.sum((y - best.predict(X)) ** 2) + 6 * np.sum(best.coef_**2)
    return EncodedRidge(6, frame=frame, k=3, max_iter=100, seed=seed, policy=policy).fit(X, y).objective_ / optimum


def stragglers() -> None:
    print("Over 10 seeds: L-BFGS on 3 of 8, objective / optimum; coordinate descent with 2 dead, gradient left")
    dead = RoundPolicy(delays={2: math.inf, 5: math.inf})
    for frame in FRAMES:
        ratios = [wide_ridge_ratio(frame, seed) for seed in range(10)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that some stop short is the finding
            left = [
                EncodedLogisticRegression(frame=frame, k=6, seed=seed, policy=dead).fit(*CANCER).optimality_
                for seed in range(10)
            ]
        print(f"  {frame:<12} median {np.median(ratios):.3f}, worst {max(ratios):.3f}; worst {max(left):.0e}")


def cost() -> None:
    print("200,000 × 100, no stragglers: seconds of set-up, of iterating, and both over scikit-learn's Ridge")
    random = np.random.default_rng(0)
    X = random.normal(size=(200_000, 100))
    y = X @ random.normal(size=100) + random.normal(size=len(X))

    def seconds(model: Ridge | EncodedRidge) -> float:
        start = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - start

    peer = min(seconds(Ridge()) for _ in range(3))
    for frame in ["steiner", "identity"]:
        model = EncodedRidge(frame=frame)
        total, iterating = min((seconds(model), model.history_.seconds[-1]) for _ in range(3))
        print(
            f"  {frame:<12} {total - iterating:.1f} + {iterating:.1f} ({model.n_iter_} iterations), {total / peer:.0f}×"
        )
    print(f"  scikit-learn {peer:.2f}")


if __name__ == "__main__":
    agreement()
    stragglers()
    cost()
