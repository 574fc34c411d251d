import { Injectable } from '@nestjs/common';
import { ApplicationWorker, worker } from 'pillion';
import { Greeter } from './greeter.js';

@Injectable()
@worker({ name: 'Users::WelcomeWorker', featureCategory: 'users', urgency: 'high', idempotent: false })
export class WelcomeWorker extends ApplicationWorker {
  constructor(private readonly greeter: Greeter) {
    super();
  }

  perform(name: string) {
    this.logger.info(this.greeter.greet(name));
  }
}
