// Runs a server in a container. Testcontainers' reaper removes it if this process dies.
const os = require('node:os');
const fs = require('node:fs');

// On Linux a container shares the host's network, so that servers reach each other, as Sentinel and replicas must.
const sharesNetwork = process.platform === 'linux';

/** The address that a server listens on in its container. A container's own network is published to loopback only. */
const containerAddress = sharesNetwork ? '127.0.0.1' : '0.0.0.0';

async function hasDocker() {
  const { getContainerRuntimeClient } = require('testcontainers');
  return getContainerRuntimeClient().then(
    (client) => ['localhost', '127.0.0.1'].includes(client.info.containerRuntime.host),
    () => false,
  );
}

async function runInDocker({ image, command, folder, port, user = os.userInfo(), ready }) {
  const { GenericContainer, Wait, getContainerRuntimeClient } = require('testcontainers');

  class LoopbackContainer extends GenericContainer {
    async beforeContainerCreated() {
      if (sharesNetwork) {
        this.withNetworkMode('host');
      } else {
        this.createOpts.ExposedPorts = { [`${port}/tcp`]: {} };
        this.hostConfig.PortBindings = { [`${port}/tcp`]: [{ HostIp: '127.0.0.1', HostPort: String(port) }] };
      }
    }
  }

  // Specs hand their servers certificates and sockets in the temporary folder. initdb wants its user to have a name.
  const shared = fs.realpathSync(os.tmpdir());
  const started = await new LoopbackContainer(image)
    .withEntrypoint(command.slice(0, 1))
    .withCommand(command.slice(1))
    .withBindMounts([{ source: shared, target: shared }])
    .withWorkingDir(folder)
    .withUser(`${user.uid}:${user.gid}`)
    .withCopyContentToContainer([{ target: '/etc/passwd', content: `spec:x:${user.uid}:${user.gid}::/:/bin/sh\n` }])
    .withWaitStrategy(Wait.forLogMessage(ready))
    .start();

  const container = (await getContainerRuntimeClient()).container.getById(started.getId());
  let running = true;
  const exited = container.wait().then(() => {
    running = false;
    return container.remove({ v: true });
  });
  return { exited, signal: (signal) => running && container.kill({ signal }) };
}

module.exports = { containerAddress, hasDocker, runInDocker };
