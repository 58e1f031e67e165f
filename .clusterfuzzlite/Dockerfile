FROM gcr.io/oss-fuzz-base/base-builder:v1
RUN apt-get update && apt-get install -y --no-install-recommends ninja-build zip

# The image's packages of these are too old, or are built against libstdc++.
RUN cd $SRC \
 && git clone --depth 1 --branch 1.4.0 https://github.com/google/highway \
 && git clone --depth 1 --branch 12.1.0 https://github.com/fmtlib/fmt \
 && git clone --depth 1 --branch v3.11.3 https://github.com/nlohmann/json \
 && git clone --depth 1 --branch v2.6.2 https://github.com/CLIUtils/CLI11 \
 && git clone --depth 1 --branch boost-1.89.0 https://github.com/boostorg/config \
 && git clone --depth 1 --branch boost-1.89.0 https://github.com/boostorg/multiprecision

COPY . $SRC/quantfuzz
WORKDIR $SRC/quantfuzz
COPY .clusterfuzzlite/build.sh $SRC/
