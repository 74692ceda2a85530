"""Five steps of training a small network. With "profile", the middle ones are under PyTorch's."""

import contextlib
import sys

import torch

torch.manual_seed(1)
layers = [torch.nn.Linear(512, 512), torch.nn.ReLU(), torch.nn.Linear(512, 1)]
model = torch.nn.Sequential(*layers).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
inputs, targets = torch.randn(256, 512).cuda(), torch.randn(256, 1).cuda()


def train():
    with torch.cuda.nvtx.range("train"):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimiser.step()
    print("loss", loss.item())


train()
with torch.profiler.profile() if "profile" in sys.argv else contextlib.nullcontext() as profile:
    for _ in range(3):
        train()
train()
if profile:
    print("profiled", sum(event.device_type.name == "CUDA" for event in profile.events()))
