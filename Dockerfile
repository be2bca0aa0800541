# Serves the model that is mounted at /models/model. See docs/deployment.md.
FROM debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 libgomp1 \
    && rm -r /var/lib/apt/lists/*
# Kernels compiled for a generic processor run on whichever machine the image is taken to.
ENV PATH=/opt/mltc/bin:$PATH NUMBA_CPU_NAME=generic

FROM base AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/mltc \
    && HATCH_BUILD_NO_HOOKS=true pip install --no-cache-dir -c constraints.txt '.[serve,catalogue]'
RUN python -m tools.compile_kernels \
    && cp -r mltc_toolkit/core/compiled /opt/mltc/lib/python3.11/site-packages/mltc_toolkit/core/

FROM base
COPY --from=build /opt/mltc /opt/mltc
RUN useradd --uid 1000 --create-home mltc && install -d -o mltc -g mltc /reviews
USER 1000
ENV MLTC_REVIEWS=/reviews/reviews.sqlite
VOLUME /reviews
EXPOSE 5000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:5000/health')"]
ENTRYPOINT ["mltc-toolkit"]
CMD ["serve", "/models/model", "--host", "0.0.0.0"]
