const { startPostgresServer } = require('../../bin/setup/postgres');
const drain = require('./drain');

/** A drain in which Pillion has a PostgreSQL primary and a streaming replica. */
module.exports = async function drainWithReplica(trial, settings) {
  const primary = await startPostgresServer();
  let replica;
  try {
    replica = await startPostgresServer({ replicaOf: primary });
    trial.settings = { ...settings, options: { database: { url: primary.url, replicas: [replica.url] } } };
    return await drain(trial, settings);
  } finally {
    await replica?.remove();
    await primary.remove();
  }
};
