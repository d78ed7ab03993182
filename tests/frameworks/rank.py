"""One of two gloo ranks under torchrun: rank.py WAY FOLDER. Writes what it read there, as JSON."""

import copy
import itertools
import json
import os
import sys
from pathlib import Path

import feedline.torch
import torch
import torch.distributed as distributed
from torch.utils.data import DataLoader


class Wrapper(torch.utils.data.IterableDataset):
    def __init__(self, dataset):
        self.parts = [dataset]

    def __iter__(self):
        yield from self.parts[0]


class Maker(torch.utils.data.IterableDataset):
    def __init__(self, files):
        self.files = files

    def __iter__(self):
        yield from feedline.torch.Dataset(self.files, features=["id"], batch_size=5, shuffle=True)


def batches_of(loader):
    return [batch["id"].tolist() for batch in loader]


def with_workers(dataset):
    distributed.init_process_group("gloo")
    loaders = [
        DataLoader(dataset, None, num_workers=2, multiprocessing_context=method, timeout=120)
        for method in ("fork", "spawn")
    ]
    return list(map(batches_of, loaders))


def with_accelerate(dataset):
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True)
    plain, wrapped = (accelerator.prepare(DataLoader(d, None)) for d in (dataset, Wrapper(dataset)))
    loops = [batches_of(plain), batches_of(plain), batches_of(wrapped)]
    assert len(plain) == len(loops[0]) and loops[0] != loops[1]
    gathered = [accelerator.gather_for_metrics(b["id"].tolist(), True) for b in plain]
    assert sorted(itertools.chain(*gathered)) == list(range(250))

    made_inside = accelerator.prepare(DataLoader(Maker(dataset._files), None))
    gathered = accelerate.utils.gather_object(batches_of(made_inside))
    assert sorted(itertools.chain(*gathered)) == list(range(250))

    accelerator.dataloader_config.use_stateful_dataloader = True
    first, second = (accelerator.prepare(DataLoader(copy.deepcopy(dataset), None)) for _ in "12")
    head = batches_of(itertools.islice(first, 5))
    second.load_state_dict(first.state_dict())
    return [*loops, head + batches_of(second)]


def with_lightning(dataset):
    import lightning

    loops = [[], []]

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            loops[self.current_epoch].append(batch["id"].tolist())
            return self.weight * batch["id"].sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0)

    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, strategy="ddp", max_epochs=2, barebones=True
    )
    trainer.fit(Module(), DataLoader(dataset, None, num_workers=2))
    assert loops[0] != loops[1]
    return loops


def main(way, folder):
    # Made before the process group, as training scripts often do.
    dataset = feedline.torch.Dataset(f"{folder}/part-*", batch_size=8, shuffle=True)
    loops = globals()[f"with_{way}"](dataset)
    Path(folder, f"rank-{os.environ['RANK']}").write_text(json.dumps(loops))
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
