import { openAsBlob } from 'node:fs'

const body = new FormData()
body.append('file', await openAsBlob(process.argv[2]), process.argv[2])
const answer = await fetch(process.env.URL, { method: 'POST', headers: { Authorization: `Bearer ${process.env.KEY}` }, body })
console.log(await answer.text())
