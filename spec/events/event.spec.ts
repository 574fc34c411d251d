import * as fc from 'fast-check';
import { ApplicationEvent, event, InvalidEventError } from 'pillion';
import { Created } from './support';

const declare = (schema: object) => event({ name: 'SpecEvent', schema })(class Spec extends ApplicationEvent<any> {});

test('holds a frozen copy of its data, 64-bit ids included', () => {
  const data = { project_id: 2n ** 62n + 1n, tags: ['a'], absent: undefined };
  const made = new Created(data);
  data.tags.push('later');
  expect(made.name).toBe('Projects::ProjectCreatedEvent');
  expect(made.data).toStrictEqual({ project_id: 2n ** 62n + 1n, tags: ['a'] });
  expect(() => made.data.tags.push('b')).toThrow('not extensible');
});

test('keeps any JSON data as it is', async () => {
  const Anything = declare({});
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (data) => {
      expect(JSON.stringify(new Anything(data).data)).toBe(JSON.stringify(data));
    }),
    { seed: 5 },
  );
});

const circular: any = { project_id: 1 };
circular.self = circular;

test.each([
  [{}, "data must have required property 'project_id'"],
  [{ project_id: 'secret' }, 'data/project_id must be integer. Correct'],
  [{ project_id: 1, at: 'yesterday' }, 'data/at must match format "date-time"'],
  [{ project_id: 1, at: new Date() }, 'data/at must be string'],
  [[{ project_id: 1 }], 'data must be a plain object'],
  [undefined, 'data must be a plain object'],
  [circular, 'its data contains itself'],
])('refuses %p', (data, problem) => {
  expect(() => new Created(data)).toThrow(InvalidEventError);
  expect(() => new Created(data)).toThrow(`Projects::ProjectCreatedEvent is invalid: ${problem}`);
});

test('names the property or the values that the schema is about', () => {
  const Strict = declare({ properties: { state: { enum: ['open'] } }, additionalProperties: false });
  expect(() => new Strict({ stat: 'open' })).toThrow('additional properties: "stat"');
  expect(() => new Strict({ state: 'shut' })).toThrow('allowed values: ["open"]');
});

test('takes a schema with an $id, a union and references, as often as it is declared', () => {
  const schema = () => ({
    $schema: 'http://json-schema.org/draft-07/schema#',
    $id: 'spec-event',
    definitions: { id: { type: ['integer', 'string'] } },
    properties: { id: { $ref: '#/definitions/id' } },
  });
  declare(schema());
  expect(() => new (declare(schema()))({ id: null })).toThrow('data/id must be integer,string');
});

test.each([
  [() => declare({ require: ['id'] }), /@event on Spec: .*unknown keyword: "require"/],
  [() => declare({ type: 'int' }), /@event on Spec: the schema is not usable/],
  [() => declare({ $async: true }), /remove \$async/],
  [() => event({ name: 'A' } as never)(Created), /schema is missing/],
  [() => event({ name: 'A', schema: {} })(Map as never), /must extend ApplicationEvent/],
  [() => new (class Child extends Created {})({ project_id: 1 }), /Child.* is not an event class. Declare it/],
])('refuses the faulty declaration %#', (act, message) => {
  expect(act).toThrow(message);
});
