import os

import torch

# Triton reads this as it is imported, which torch.compile does too.
os.environ.setdefault("TRITON_INTERPRET", str(int(not torch.cuda.is_available())))
