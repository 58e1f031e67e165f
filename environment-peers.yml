# The libraries that `./run bench` times and `./run examples` checks. Either installs them under .env-peers/.
name: quantfuzz-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.10
  - onnxruntime=1.24.*=*cpu*
  - onnxruntime-cpp=1.24.*=*cpu*
  - onednn=3
  - onnx=1
  - numpy=2
  - ml_dtypes=0.5
  - pytest=9
  - cloudpickle=3
  - pyopencl
  - pocl-cpu
  - pip
  # The versions that the recipes were matched against, which conda-forge lacks. pytorch-cpu meets their need for
  # torch, so pip fetches no CUDA build of it.
  - pip:
      - torchao==0.18.0
      - compressed-tensors==0.21.0
      - bitsandbytes==0.51.0
      - gguf==0.19.0
      - gfloat==0.5.2
      - transformers==5.*
      - triton==3.6.*
