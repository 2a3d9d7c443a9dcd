# Downwind with this project's DAGs. `downwind init --compose` puts your own copy of Downwind in wheels/.
ARG PYTHON_VERSION=3.11
FROM python:${PYTHON_VERSION}-slim

# git and ssh fetch git bundles. The base image has no bytecode for the standard library, which slows every start.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q -j 0 -x '/tests?/|site-packages' /usr/local/lib/python3.*

# Always from the file: Downwind is on no index, so whatever has its name there is not it.
COPY wheels/ /tmp/wheels/
RUN pip install --no-cache-dir --compile "$(echo /tmp/wheels/downwind-*.whl)[celery,kubernetes]"

# Name providers here, as in "amazon[s3fs] slack". In requirements.txt they would bring Airflow along.
ARG PROVIDERS=""
RUN set -f; [ -z "$PROVIDERS" ] || PIP_NO_CACHE_DIR=1 downwind providers add $PROVIDERS
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir --compile --requirement /tmp/requirements.txt

# Any other user in group 0 can run it too, but ssh needs one that has a name.
ARG AIRFLOW_UID=50000
RUN useradd --non-unique --no-log-init --uid "$AIRFLOW_UID" --gid 0 --home-dir /opt/airflow airflow \
    && install --directory --owner airflow --group 0 --mode 775 /opt/airflow /opt/airflow/logs
ENV AIRFLOW_HOME=/opt/airflow HOME=/opt/airflow USER=airflow
WORKDIR /opt/airflow

# Compose mounts the project's folders over these.
COPY --chown=airflow:0 dags/ dags/
COPY --chown=airflow:0 plugins/ plugins/
COPY --chown=airflow:0 config/ config/

USER ${AIRFLOW_UID}:0
EXPOSE 8080
ENTRYPOINT ["tini", "--"]
CMD ["downwind", "--help"]
