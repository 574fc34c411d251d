import { Injectable } from '@nestjs/common';

@Injectable()
export class Greeter {
  private count = 0;

  greet(name: string): string {
    return `Hello, ${name}. You are number ${++this.count}`;
  }
}
