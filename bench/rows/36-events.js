const { timesSidekiq } = require('../harness/entries');

const settings = { scenario: 'enqueue', seconds: 1 };

module.exports = {
  title: 'Publish an event to 10 subscribers, in jobs, 50 callers (Sidekiq: plain enqueues, 5 threads)',
  // Each publish counts as a bulk of 10. GitLab makes one enqueue for each subscriber, after validating the event.
  entries: {
    pillion: { ...settings, callers: 50, bulk: 10, asEvent: true },
    sidekiq: { ...settings, callers: 5 },
  },
  targets: [timesSidekiq(8)],
};
