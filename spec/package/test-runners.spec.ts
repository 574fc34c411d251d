import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { checkout, startNode, typeErrors, useInstalledPackage } from '../support';

const installedProject = useInstalledPackage();

const APPLICATION = `
  const { ApplicationEvent, event, EventStore, IterableWorker, SubscriberWorker, worker } = require('pillion');

  const indexed = new Set();
  const declare = (name, Class) => worker({ name, featureCategory: 'search', urgency: 'low', idempotent: true })(Class);

  const Created = event({ name: 'Created', schema: { required: ['id'] } })(class extends ApplicationEvent {});
  const Index = declare('Index', class extends IterableWorker {
    *iterate(cursor = 0, last) { while (cursor < last) yield [++cursor, cursor]; }
    eachIteration(item, last) { if (last > 99) throw new RangeError('too many'); indexed.add(item); }
  });
  const OnCreated = declare('OnCreated', class extends SubscriberWorker {
    handleEvent({ data }) { return Index.performIn(60, data.id); }
  });
  EventStore.configure((store) => store.subscribe(OnCreated, { to: Created }));

  module.exports = { Created, Index, indexed, OnCreated };
`;

const tests = (withMatchers: string, fakeTimers: string) => `
  beforeEach(kit.fake);
  afterEach(kit.restore);

  test('runs jobs', async (t) => {
    await withContext({ organizationId: 7 }, () => EventStore.publish(new app.Created({ id: 2 })));
    kit.assertPublished(app.Created, { id: 2 });
    kit.assertEnqueued(app.OnCreated, { args: ['Created', { id: 2 }] });
    await kit.drain(app.OnCreated);
    ${withMatchers}
    ${fakeTimers}
    await kit.setOrganizationState(7, 'maintenance_initialization');
    await kit.drain();
    assert.equal([...app.indexed].join(), '1,2');
    await kit.assertIdempotent(app.Index, { args: [3], state: () => app.indexed });
    await assert.rejects(kit.performJob(app.Index, 100), /too many/);
  });

  test('fails on purpose', async () => {
    await app.Index.performAsync(1);
    kit.assertEnqueued(app.Index, { args: [2] });
  });
`;

const MATCHERS = `
  expect.extend(kit.matchers);
  expect(app.Index).toHaveEnqueuedJob({ args: [expect.any(Number)], in: 60 });
  expect(app.Created).not.toHaveBeenPublished({ id: 3 });`;

const IMPORTS = `
  import assert from 'node:assert';
  import { EventStore, withContext } from 'pillion';
  import * as kit from 'pillion/testing';
  import app from './application.cjs';`;

const RUNNERS = {
  jest: {
    args: [path.join(checkout, 'node_modules/jest/bin/jest.js')],
    file: 'kit.test.js',
    source: `
      const assert = require('node:assert');
      const { EventStore, withContext } = require('pillion');
      const kit = require('pillion/testing');
      const app = require('./application.cjs');
      ${tests(MATCHERS, 'jest.useFakeTimers();').replace('(t)', '()')}`,
    summary: /Tests: +1 failed, 1 passed/,
  },
  vitest: {
    args: [path.join(checkout, 'node_modules/vitest/vitest.mjs'), 'run', '--globals', '--testTimeout=30000'],
    file: 'kit.test.mjs',
    source: `${IMPORTS}${tests(MATCHERS, 'vi.useFakeTimers();')}`,
    summary: /Tests +1 failed \| 1 passed/,
  },
  'node:test': {
    args: ['--test', '--test-reporter=tap'],
    file: 'kit.test.mjs',
    source: `import { afterEach, beforeEach, test } from 'node:test';${IMPORTS}${tests('', 't.mock.timers.enable();')}`,
    summary: /# pass 1\n# fail 1/,
  },
};

test.each(Object.entries(RUNNERS))('the test kit works in %s with no configuration', async (_, runner) => {
  const cwd = installedProject({ 'package.json': {}, 'application.cjs': APPLICATION, [runner.file]: runner.source });
  const child = startNode({ args: runner.args, cwd });
  expect(await child.exited).toEqual({ code: 1, signal: null });
  const output = stripVTControlCharacters(child.output);
  expect(output).toMatch(runner.summary);
  expect(output).toContain('Index [ 1 ] on pillion');
  expect(output).not.toContain('job_status');
});

test('an application that mounts the dashboard loads in jest with no configuration', async () => {
  const cwd = installedProject({
    'package.json': {},
    'web.test.js': `
      const { dashboard } = require('pillion/web');
      test('mounts', () => expect(dashboard({ authorize: 'everyone' })).toHaveProperty('fastify'));`,
  });
  const child = startNode({ args: RUNNERS.jest.args, cwd });
  expect(await child.exited).toEqual({ code: 0, signal: null });
});

test('events, long jobs and the kit are typed', async () => {
  const project = installedProject({
    'types.ts': `
      import { ApplicationEvent, EventStore, IterableWorker, remoteWorker, SubscriberWorker } from 'pillion';
      import { assertEnqueued, assertPublished, consumeEvent, jobs, performJob } from 'pillion/testing';

      class Created extends ApplicationEvent<{ id: number }> {}
      class Renamed extends ApplicationEvent<{ id: number; to: string }> {}
      class OnRenamed extends SubscriberWorker { handleEvent(event: Renamed) { return event.data.to; } }
      class OnBoth extends SubscriberWorker { handleEvent(event: Created | Renamed) { return event.data.id; } }
      class Long extends IterableWorker {
        *iterate(cursor = 0, name: string) { yield [name, cursor + 1]; }
        eachIteration(item: string) { return item; }
        override onComplete(name: string) { return name; }
      }

      // @ts-expect-error
      new Created({ id: '1' });
      EventStore.configure((store) => {
        store.subscribe(OnBoth, { to: [Created, Renamed], if: ({ data }) => data.id > 0 });
        store.subscribe(remoteWorker('Ruby'), { to: Renamed, if: ({ data }) => data.to });
        // @ts-expect-error
        store.subscribe(OnRenamed, { to: Created });
        // @ts-expect-error
        store.subscribe(OnBoth, { to: Created, if: ({ data }) => data.to });
      });
      void Long.performAsync('a');
      // @ts-expect-error
      void Long.performAsync(1);
      // @ts-expect-error
      void performJob(Long, 1);
      // @ts-expect-error
      assertEnqueued(remoteWorker<[id: number]>('Ruby'), { args: ['1'] });
      // @ts-expect-error
      assertPublished(Created, { id: '1' });
      void consumeEvent(OnBoth, new Created({ id: 1 }));
      export const name: string | undefined = jobs(Long)[0]?.args[0];`,
  });
  expect(await typeErrors(project, {})).toEqual([]);
});
