# The kernels that quantfuzz is compared with. `./run bench` installs them under .env-peers/.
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
