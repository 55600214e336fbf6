FROM python:3.11-slim-bookworm

# LightGBM needs OpenMP's library.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# For networks, add torch: docker build --build-arg EXTRAS=torch,mlflow,postgresql,s3 .
ARG EXTRAS=lightgbm,xgboost,mlflow,postgresql,s3
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY library library
COPY service service
COPY worker worker
RUN pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]" \
    && useradd --uid 1000 --create-home modelblame \
    && install -d -o modelblame -m 700 /data

USER 1000
WORKDIR /data
ENV MODELBLAME_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["modelblame"]
CMD ["serve", "--host", "0.0.0.0"]
