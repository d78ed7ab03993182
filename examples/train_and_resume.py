"""Trains a small PyTorch model on TFRecords, and can be stopped and resumed without a trace.

    python train_and_resume.py FOLDER [--stop-after STEPS]

Makes its data in FOLDER, keeps a checkpoint there, and resumes from it if there is one.
However often it is stopped, it ends with the same weights.
"""

import argparse
import hashlib
from pathlib import Path

import feedline
import feedline.torch
import numpy as np
import torch

CHECKPOINT_STEPS = 10


def write_data(folder: Path) -> None:
    """Points, labelled by whether they lie outside a sphere."""
    random = np.random.default_rng(0)
    for shard in range(4):
        with feedline.RecordWriter(folder / f"train-{shard}.tfrecord") as writer:
            for point in random.normal(size=(500, 3)):
                writer.write_example({"point": point, "label": int(point @ point > 2.4)})


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a model, resuming if it can.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stop-after", type=int, help="stop at this step, as a crash would")
    arguments = parser.parse_args()
    checkpoint = arguments.folder / "checkpoint.pt"
    if not checkpoint.exists():
        arguments.folder.mkdir(parents=True, exist_ok=True)
        write_data(arguments.folder)

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    data = feedline.torch.Dataset(
        arguments.folder / "train-*.tfrecord", batch_size=32, shuffle=500, seed=0, epochs=3
    )
    step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        data.load_state_dict(saved["data"])
        step = saved["step"]
        print(f"resuming at step {step}")

    for batch in torch.utils.data.DataLoader(data, batch_size=None):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(batch["point"]), batch["label"])
        loss.backward()
        optimizer.step()
        step += 1
        if step % CHECKPOINT_STEPS == 0:
            state = {
                "model": model.state_dict(),
                "optimizer": optimizer.state_dict(),
                "data": data.state_dict(),
                "step": step,
            }
            torch.save(state, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
        if step == arguments.stop_after:
            print(f"stopped at step {step}")
            return

    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach().numpy()
    print(f"{step} steps, weights {hashlib.sha256(weights.tobytes()).hexdigest()[:16]}")


if __name__ == "__main__":
    main()
