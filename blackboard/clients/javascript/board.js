// A blackboard client on zeromq.js. Requests may overlap, and each is sent again until it has its reply.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { decode, encode } from "@msgpack/msgpack";
import { curveKeyPair, Dealer } from "zeromq";

const RESEND_AFTER = 3000;
const MOST_TRIES = 25;

export class Board {
  #token;
  #socket;
  #waiting = new Map();
  #requests = 0;

  constructor(connectionFile) {
    const { address, token, server_key: curveServerKey } = JSON.parse(readFileSync(connectionFile));
    this.#token = token;
    this.#socket = new Dealer({ linger: 0, sendTimeout: 0 });
    if (curveServerKey) {
      const { publicKey: curvePublicKey, secretKey: curveSecretKey } = curveKeyPair();
      Object.assign(this.#socket, { curveServerKey, curvePublicKey, curveSecretKey });
    }
    this.#socket.connect(address);
    this.#receive();
  }

  async call(op, fields) {
    const request = ++this.#requests;
    const message = encode({ op, token: this.#token, request, id: randomUUID(), ...fields });
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const reply = await new Promise((resolve, reject) => {
        this.#waiting.set(request, resolve);
        setTimeout(resolve, RESEND_AFTER).unref();
        this.#socket.send(message).catch(reject);
      }).finally(() => this.#waiting.delete(request));
      if (reply?.error) throw new Error(reply.message);
      if (reply) return reply;
    }
    throw new Error("the run does not answer");
  }

  put(key, value) {
    return this.call("put", { key, value });
  }

  async ask(key, value) {
    return (await this.call("ask", { key, value, timeout: 60 })).entries[0].value;
  }

  async *watch(key) {
    const { watch } = await this.call("watch", { key });
    try {
      for (let cursor = 0; ;) {
        const reply = await this.call("next", { watch, cursor, timeout: 2 });
        cursor = reply.cursor;
        yield* reply.entries.map((entry) => entry.value);
      }
    } finally {
      await this.call("unwatch", { watch });
    }
  }

  close() {
    this.#socket.close();
  }

  async #receive() {
    for await (const [message] of this.#socket) {
      const reply = decode(message);
      this.#waiting.get(reply.request)?.(reply);
    }
  }
}
