"""One of two gloo ranks: rank.py RANK START_METHOD FOLDER. Prints what it read, as JSON."""

import json
import sys

import feedline.torch
import torch
import torch.distributed as distributed


def main(rank, start_method, folder):
    # Made before the process group, as training scripts often do.
    dataset = feedline.torch.Dataset(f"{folder}/part-*", batch_size=8, shuffle=20)
    stepped = feedline.torch.Dataset(f"{folder}/part-*", batch_size=8, steps=21)
    distributed.init_process_group("gloo", f"file://{folder}/group", rank=int(rank), world_size=2)

    def batches(data, method):
        return torch.utils.data.DataLoader(
            data, batch_size=None, num_workers=2, multiprocessing_context=method, timeout=120
        )

    ids = [number for batch in batches(dataset, start_method) for number in batch["id"].tolist()]
    rows = []
    for batch in batches(stepped, "fork"):
        count = torch.tensor(len(batch["id"]))
        distributed.all_reduce(count)  # It would hang if one rank had fewer steps.
        rows.append(int(count))
    distributed.destroy_process_group()
    print(json.dumps({"ids": ids, "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
