// The server's stream of changes. As a shared worker, this passes it on to every tab.

export function follow(url, hear) {
  const source = new EventSource(url);
  let silence;
  source.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = null;
    hear(JSON.parse(data));
  };
  source.onerror = () => {
    // The server ends each stream after a while, so only a lasting break is worth telling of.
    silence ??= setTimeout(() => hear({ isDown: true }), 4000);
    if (source.readyState === EventSource.CLOSED) setTimeout(() => follow(url, hear), 5000);
  };
}

if (globalThis.SharedWorkerGlobalScope) {
  const ports = new Set();
  let latest;
  follow(self.name, (news) => {
    latest = news;
    for (const port of ports) port.postMessage(news);
  });
  self.onconnect = ({ ports: [port] }) => {
    ports.add(port);
    port.onmessage = () => ports.delete(port);
    if (latest?.stamp) port.postMessage({ stamp: latest.stamp });
  };
}
