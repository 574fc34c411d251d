import { type INestApplicationContext, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { configure, on } from 'pillion';
import { Greeter } from './greeter.js';
import { WelcomeWorker } from './welcome-worker.js';

@Module({ providers: [Greeter, WelcomeWorker] })
class AppModule {}

let app: INestApplicationContext;

// In a hook, so that commands such as `pillion check` load the workers without booting the application.
on('startup', async () => {
  app = await NestFactory.createApplicationContext(AppModule, { logger: ['error', 'warn'] });
});
on('shutdown', () => app.close());

configure({ instantiate: (workerClass) => app.get(workerClass) });
