FROM python:3.11-slim

COPY . /src
RUN grep --invert-match '^--editable' /src/requirements.txt >/src/pins.txt \
    && pip install --no-cache-dir --constraint /src/pins.txt /src \
    && useradd --create-home focused \
    && install --directory --owner focused /srv/focused

USER focused
WORKDIR /srv/focused
VOLUME /srv/focused
EXPOSE 8300
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8300); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["focused", "serve", "--host", "0.0.0.0"]
