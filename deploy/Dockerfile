# From the project's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY controller controller
COPY estimators estimators
COPY simulators simulators
RUN python -m venv /opt/curbwise && /opt/curbwise/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /var/cache/curbwise curbwise \
    && install -d -o curbwise -g curbwise -m 0700 /var/lib/curbwise /var/cache/curbwise
COPY --from=build /opt/curbwise /opt/curbwise
ENV PATH=/opt/curbwise/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/curbwise/numba \
    PYTENSOR_FLAGS=cxx= \
    CURBWISE_DATA_FOLDER=/var/lib/curbwise \
    CURBWISE_CONSOLE__HOST=0.0.0.0 \
    CURBWISE_CONSOLE__PORT=8080
USER curbwise
# Mount curbwise.toml here.
WORKDIR /etc/curbwise
VOLUME ["/var/lib/curbwise", "/var/cache/curbwise"]
EXPOSE 8080
# It asks in plain HTTP. With a certificate in [console], replace it.
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz', timeout=5)"]
ENTRYPOINT ["curbwise"]
CMD ["run", "--log-format", "json"]
