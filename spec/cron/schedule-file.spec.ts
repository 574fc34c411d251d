import fs from 'node:fs';
import path from 'node:path';
import { expressionOf } from '../../src/cron/entry';
import { loadSchedule } from '../../src/cron/schedule';
import { registry } from '../../src/worker/registry';
import { checkout } from '../support/project';
import { cronWorker, instance } from './support';

const Report = cronWorker('Reports::Weekly');
const unused = { url: 'unix:///nonexistent.sock' };

async function load(schedule, workers = [Report], options = {}) {
  const pillion = instance(unused, { schedule, ...options });
  return Object.assign(await loadSchedule(pillion, registry.runnable(workers)), { logs: pillion.logs });
}

const entryWith = (lines) => `report:\n  class: Reports::Weekly\n  cron: '@daily'\n  ${lines}\n`;

describe('the schedule file', () => {
  const FULL = `report:
  class: "::Reports::Weekly"
  cron: 0 6 * * mon#1 Europe/Berlin # The first Monday
  queue: reports
  args: [1, two]
  status: disabled
  description: Figures
  namespace: finance
  retry: 3
  organization_id: 9007199254740993
`;

  it.each([
    ['a map', FULL],
    ['a list', FULL.replace('report:', '- name: report')],
    ['symbol keys', FULL.replaceAll(/^( *)(\w+:)/gm, '$1:$2')],
    ['a BOM and CRLF', `\ufeff${FULL.replaceAll('\n', '\r\n\r\n')}`],
    ['klass', FULL.replace('class', 'klass')],
    ['an anchor', `defaults: &defaults\n  queue: reports\n${FULL.replace('queue: reports', '<<: *defaults')}`],
    ['a variable', FULL.replace('"::Reports::Weekly"', '${NO_SUCH_VARIABLE:-Reports::Weekly}')],
  ])('may be written with %s', async (_, text) => {
    expect([...(await load(text))]).toMatchObject([
      {
        name: 'report',
        className: 'Reports::Weekly',
        cron: '0 6 * * mon#1 Europe/Berlin',
        status: 'disabled',
        description: 'Figures',
        namespace: 'finance',
        job: { queue: 'reports', argsJson: '[1,"two"]', retry: 3, organizationId: '9007199254740993' },
      },
    ]);
  });

  it.each([
    ['args:', '[]'],
    ['args: { a: [] }', '[{"a":[]}]'],
    ['args: 5', '[5]'],
    ['args: false', '[false]'],
    ['args: daily', '["daily"]'],
    [`args: '[1, {"a": 9223372036854775807}]'`, '[1,{"a":9223372036854775807}]'],
  ])('reads %s as sidekiq-cron does', async (line, argsJson) => {
    expect((await load(entryWith(line)))[0].job.argsJson).toBe(argsJson);
  });

  it("does not check what is Ruby's", async () => {
    const entries = await load(`
<% if Rails.env.production? %>
backup:
  class: BackupJob
  cron: <%= Settings.backup %>
  enabled: maybe
<% end %>
${entryWith('active_job: true')}`);
    expect(entries.map(({ name, cron, job }) => [name, cron, job])).toEqual([
      ['backup', '<%= Settings.backup %>', undefined],
      ['report', '@daily', undefined],
    ]);
  });

  it.each([
    ['ERB in its name', '<%= shard %>_backup: { class: BackupJob, cron: "@daily" }', ['<%= shard %>_backup']],
    ['no class', 'BackupJob: { cron: "@daily", enabled: false }', ['BackupJob']],
    ['no entry at all', 'version: 2\nBackupJob: { every: <%= 5 %>m }', []],
    ['active_job and ERB', 'mail: { class: Reports::Weekly, active_job: true, args: <%= 1 %> }', ['mail']],
  ])("reads its own entries beside one of Ruby's with %s", async (_, text, names) => {
    const entries = await load(`${text}\n${entryWith('')}`);
    expect(entries.map(({ name, job }) => (job ? 'own' : name))).toEqual([...names, 'own']);
  });

  it.each(['<%= Schedule.to_yaml %>', 'backup:\n  class: BackupJob\n  <%= cron %>\n  queue: a', 'a: 1\n---\nb: 2'])(
    'is left to Ruby, with a warning, when it is %j and names no worker',
    async (text) => {
      const entries = await load(text);
      expect([...entries]).toEqual([]);
      expect(entries.logs).toMatchObject([{ message: expect.stringContaining('is left to Ruby unread') }]);
    },
  );

  it.each([
    [entryWith('status: off'), 'schedule.yml:4: report.status: found "off". Write "status: disabled"'],
    [entryWith('enabled: false'), 'report.enabled: unknown key. Write "status: disabled"'],
    [entryWith('timezone: Asia/Tokyo'), 'Put the time zone at the end of the cron'],
    [entryWith('queu: low'), 'Did you mean "queue"?'],
    [entryWith('retry: often'), 'schedule.yml:1: retry must be'],
    [entryWith('args: <%= Date.today %>'), 'Pillion does not run ERB'],
    [entryWith('') + entryWith(''), 'also set on line 1'],
    ['report:\n  class: Reports::Weekly', 'an entry needs a "cron"'],
    ['Reports::Weekly:\n  cron: "@daily"', 'an entry needs a "class"'],
    [entryWith('').replace('report', '<%= name %>'), 'Pillion does not run ERB'],
    [entryWith('<%= more %>'), 'found ERB that writes YAML'],
    ['report:\n  clas: Reports::Weekly', 'Did you mean "class"?'],
    ['production:\n  report: { class: Reports::Weekly, cron: "@daily" }', 'production: an entry needs a "class"'],
    ['- { class: Reports::Weekly, cron: "@daily" }', 'needs a "name"'],
    ['- { name: a, class: Reports::Weekly, cron: "@daily" }\n'.repeat(2), 'Rename one of them'],
    ['report:\n  class: Reports::Weekly\n  cron: */5 * * * *', 'Quote text that starts with "*"'],
  ])('refuses %j', async (text, message) => {
    await expect(load(text)).rejects.toThrow(message);
  });

  it('warns of a key that it has no use for', async () => {
    expect((await load(entryWith('owner: ann'))).logs).toMatchObject([{ message: expect.stringContaining('"owner"') }]);
  });

  it("replaces a worker's own cron with an entry of the same name", async () => {
    const workers = [cronWorker('Sweep', { cron: '@hourly' })];
    expect([...(await load('', workers))]).toMatchObject([{ name: 'Sweep', cron: '@hourly' }]);
    const entries = await load({ Sweep: { class: 'Sweep', cron: '@daily' } }, workers);
    expect([...entries]).toMatchObject([{ name: 'Sweep', cron: '@daily' }]);
  });

  it('has an example that is right once its comment marks are gone', async () => {
    const example = fs.readFileSync(path.join(checkout, 'config/schedule.yml'), 'utf8');
    const workers = [...example.matchAll(/class: (\w+)/g)].map(([, name]) => cronWorker(name));
    const entries = await load(example.replaceAll(/^# (?=\w+:$| )/gm, ''), workers);
    expect(entries.filter((entry) => entry.job && expressionOf(entry))).toHaveLength(4);
    expect(entries.logs).toEqual([]);
  });
});
