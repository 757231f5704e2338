// Everything that a voter reads, in English and in Korean.

/** Formats numbers and times in a locale, and in the browser's time zone. */
function formats(locale) {
  const dates = (options) => new Intl.DateTimeFormat(locale, options);
  const day = { month: "short", day: "numeric", weekday: "short" };
  const clock = { hour: "numeric", minute: "2-digit" };
  const offsets = dates({ timeZoneName: "shortOffset" });
  const of = (format) => (time) => format.format(new Date(time));
  const between = (format) => (from, to) => format.formatRange(new Date(from), new Date(to));
  return {
    number: new Intl.NumberFormat(locale).format,
    moment: of(dates({ year: "numeric", month: "short", day: "numeric", ...clock, timeZoneName: "short" })),
    day: of(dates(day)),
    weekday: of(dates({ weekday: "short" })),
    shortDate: of(dates({ month: "numeric", day: "numeric" })),
    clock: of(dates(clock)),
    days: between(dates({ year: "numeric", month: "short", day: "numeric" })),
    offset: (time) => offsets.formatToParts(new Date(time)).find((part) => part.type === "timeZoneName").value,
  };
}

const locales = navigator.languages.filter((tag) => /^(en|ko)\b/.test(tag));

export function english() {
  const format = formats(locales.find((tag) => tag.startsWith("en")) ?? "en");
  const n = format.number;
  const count = (number, one, many = `${one}s`) => `${n(number)} ${number === 1 ? one : many}`;
  return {
    ...format,
    language: "en",
    loading: "Loading…",
    kind: { vote: "Vote", signup: "Sign-up", appointment: "Appointment" },
    status: { scheduled: "Not open yet", open: "Open", full: "Full", closed: "Closed" },
    seatsLeft: (left) => (left ? `${count(left, "seat")} left` : "No seats left"),
    seatsTaken: (taken, capacity) => `${n(taken)} of ${n(capacity)} taken`,
    tookPart: (taken) => `${count(taken, "person", "people")} took part`,
    closes: (time) => `Closes ${format.moment(time)}`,
    ended: (time) => `Ended ${format.moment(time)}`,

    opens: (time) => `This poll opens on ${format.moment(time)}. You can take part from then, without reloading.`,
    closed: "This poll is closed.",
    closedSeated: "This poll is closed. Your seat is yours, and can no longer be changed.",
    full: "Every seat is taken, so this poll has ended.",
    fullSeated: "Every seat is taken, and one is yours. It can no longer be changed.",
    fullForNow: "Every seat is taken for now. If someone withdraws, you can take theirs here.",
    viewOnly: "You are only viewing. To take part, open the personal link that the organiser sent you.",
    offline: "The connection is lost, so these numbers may be out of date. Trying again…",

    expired: { title: "This link has expired", text: "Ask the organiser for a new one. If you had a seat, you still have it." },
    wrongLink: { title: "This link does not work", text: "It may have been cut short, or be for another poll. Copy all of it, or ask the organiser for a new one." },
    needsLink: { title: "You need a personal link", text: "This poll is private, or does not exist. Open the link that the organiser sent you." },
    missing: { title: "There is no such poll", text: "It may have been deleted. Check the link with the organiser." },
    unreachable: { title: "The poll cannot be reached", text: "Check your connection. This page keeps trying by itself." },

    results: "Results",
    choose: (most) => (most === 1 ? "Choose one" : `Choose up to ${n(most)}`),
    votes: (votes) => count(votes, "vote"),
    optionLeft: (left) => (left ? `${n(left)} left` : "Full"),
    yours: "Your choice",

    cast: { vote: "Vote", signup: "Take a seat", appointment: "Send my times" },
    change: { vote: "Change my vote", appointment: "Save my times" },
    withdraw: "Withdraw",
    confirmWithdraw: { title: "Give up your seat?", text: "Someone else may take it, and you may not get it back.", yes: "Withdraw", no: "Keep my seat" },
    chooseFirst: "Choose at least one first.",
    tooMany: (most) => `Choose no more than ${n(most)}.`,
    unchanged: "That is what you have already sent.",
    unsaved: "Your changes are not sent yet.",
    sending: "Sending…",
    retrying: "No answer yet, so we are asking again. Keep this page open: you cannot be counted twice.",
    unknown: "We could not confirm whether that went through. It is safe to try again.",
    seated: "You have a seat.",
    changed: "Your change is saved.",
    withdrawn: "You have withdrawn, and your seat is given up.",
    refused: {
      poll_full: "Sorry, the last seat has just been taken.",
      poll_closed: "Sorry, the poll has just closed.",
      poll_not_open: "The poll has not opened yet.",
      option_full: "Sorry, an option that you chose has just filled. Please choose another.",
    },
    failed: "That was not accepted. Reload the page and try again.",
    kept: "What you sent before still stands.",

    receipt: "Your receipt",
    receiptNumber: "Number",
    voter: "Voter",
    choices: "Chosen",
    castAt: "Received",
    updatedAt: "Changed",
    keepLink: "Open this link again to see your seat. Keep it to yourself: whoever has it can act as you.",

    pickTimes: "When can you come?",
    everyonesTimes: "Who can come when",
    zone: (zone) => `Times are in your time zone, ${zone}.`,
    mouseHint: "Drag over the times that suit you. By keyboard: arrows move, Space picks, Shift with arrows picks a block.",
    touchHint: "Tap a time, or hold and then drag to pick several.",
    earlier: "Earlier days",
    later: "Later days",
    shownDays: "Days shown",
    slots: (slots) => count(slots, "slot"),
    available: (people) => `${n(people)} can come`,
    fewer: "Fewer",
    more: "More can come",
    bestTimes: (minutes) => `Best times for ${minutes % 60 ? count(minutes, "minute") : count(minutes / 60, "hour")}`,
    noBestTimes: "Nobody has picked a long enough time yet.",
    outOf: (people, taken) => `${n(people)} of ${n(taken)}`,
  };
}

export function korean() {
  const format = formats("ko");
  const n = format.number;
  return {
    ...format,
    language: "ko",
    shortDate: (time) => `${new Date(time).getMonth() + 1}/${new Date(time).getDate()}`,
    loading: "불러오는 중…",
    kind: { vote: "투표", signup: "선착순 신청", appointment: "일정 조율" },
    status: { scheduled: "시작 전", open: "진행 중", full: "정원 마감", closed: "종료" },
    seatsLeft: (left) => (left ? `${n(left)}자리 남음` : "남은 자리 없음"),
    seatsTaken: (taken, capacity) => `정원 ${n(capacity)}명 중 ${n(taken)}명`,
    tookPart: (taken) => `${n(taken)}명 참여`,
    closes: (time) => `${format.moment(time)} 마감`,
    ended: (time) => `${format.moment(time)} 종료`,

    opens: (time) => `${format.moment(time)}에 시작합니다. 시간이 되면 새로고침 없이 바로 참여할 수 있습니다.`,
    closed: "이미 종료되어 참여할 수 없습니다.",
    closedSeated: "종료되었습니다. 참여 내역은 확정되어 더 이상 바꿀 수 없습니다.",
    full: "정원이 모두 차서 마감되었습니다.",
    fullSeated: "정원이 모두 찼습니다. 내 자리는 확정되어 더 이상 바꿀 수 없습니다.",
    fullForNow: "지금은 남은 자리가 없습니다. 취소하는 사람이 생기면 여기에서 참여할 수 있습니다.",
    viewOnly: "지금은 보기만 할 수 있습니다. 참여하려면 주최자에게 받은 개인 링크로 접속해 주세요.",
    offline: "연결이 끊겨 최신 현황이 아닐 수 있습니다. 다시 연결하는 중…",

    expired: { title: "만료된 링크입니다", text: "주최자에게 새 링크를 요청해 주세요. 이미 참여했다면 내역은 그대로 유지됩니다." },
    wrongLink: { title: "올바르지 않은 링크입니다", text: "주소가 잘렸거나 다른 투표의 링크일 수 있습니다. 주소 전체를 복사했는지 확인하거나 주최자에게 새 링크를 요청해 주세요." },
    needsLink: { title: "개인 링크가 필요합니다", text: "비공개이거나 존재하지 않는 투표입니다. 주최자에게 받은 링크로 접속해 주세요." },
    missing: { title: "투표를 찾을 수 없습니다", text: "삭제되었을 수 있습니다. 주최자에게 링크를 확인해 주세요." },
    unreachable: { title: "연결할 수 없습니다", text: "인터넷 연결을 확인해 주세요. 자동으로 다시 시도합니다." },

    results: "결과",
    choose: (most) => (most === 1 ? "하나를 선택해 주세요" : `최대 ${n(most)}개까지 선택해 주세요`),
    votes: (votes) => `${n(votes)}표`,
    optionLeft: (left) => (left ? `${n(left)}자리 남음` : "마감"),
    yours: "내 선택",

    cast: { vote: "투표하기", signup: "신청하기", appointment: "가능한 시간 제출" },
    change: { vote: "선택 변경하기", appointment: "변경 내용 저장" },
    withdraw: "참여 취소",
    confirmWithdraw: { title: "참여를 취소할까요?", text: "취소한 자리를 다른 사람이 가져가면 다시 참여하지 못할 수 있습니다.", yes: "참여 취소", no: "유지하기" },
    chooseFirst: "먼저 하나 이상 선택해 주세요.",
    tooMany: (most) => `최대 ${n(most)}개까지만 선택할 수 있습니다.`,
    unchanged: "이미 제출한 내용과 같습니다.",
    unsaved: "변경한 내용을 아직 제출하지 않았습니다.",
    sending: "보내는 중…",
    retrying: "응답이 없어 다시 확인하고 있습니다. 중복으로 접수되지 않으니 창을 닫지 말고 기다려 주세요.",
    unknown: "처리되었는지 확인하지 못했습니다. 다시 시도해도 중복으로 접수되지 않습니다.",
    seated: "참여가 완료되었습니다.",
    changed: "변경 내용을 저장했습니다.",
    withdrawn: "참여를 취소했습니다.",
    refused: {
      poll_full: "아쉽지만 방금 정원이 모두 찼습니다.",
      poll_closed: "아쉽지만 방금 종료되었습니다.",
      poll_not_open: "아직 시작 전입니다.",
      option_full: "아쉽지만 선택한 항목이 방금 마감되었습니다. 다른 항목을 선택해 주세요.",
    },
    failed: "접수되지 않았습니다. 새로고침한 뒤 다시 시도해 주세요.",
    kept: "이전에 제출한 내용은 그대로 유지됩니다.",

    receipt: "접수증",
    receiptNumber: "접수 번호",
    voter: "참여자",
    choices: "선택",
    castAt: "접수 시각",
    updatedAt: "변경 시각",
    keepLink: "이 링크로 다시 접속하면 내역을 볼 수 있습니다. 링크만 있으면 누구나 내 이름으로 참여할 수 있으니 공유하지 마세요.",

    pickTimes: "언제 가능하신가요?",
    everyonesTimes: "시간대별 가능 인원",
    zone: (zone) => `내 시간대(${zone}) 기준입니다.`,
    mouseHint: "가능한 시간을 드래그해 주세요. 키보드로는 방향키로 이동, 스페이스로 선택, Shift+방향키로 범위를 선택합니다.",
    touchHint: "가능한 시간을 눌러 주세요. 길게 누른 채 끌면 여러 칸을 선택할 수 있습니다.",
    earlier: "이전 날짜",
    later: "다음 날짜",
    shownDays: "표시할 날짜",
    slots: (slots) => `${n(slots)}칸`,
    available: (people) => `${n(people)}명 가능`,
    fewer: "적음",
    more: "가능 인원 많음",
    bestTimes: (minutes) => `추천 시간 (${minutes % 60 ? `${n(minutes)}분` : `${n(minutes / 60)}시간`} 기준)`,
    noBestTimes: "아직 모일 수 있는 시간이 없습니다.",
    outOf: (people, taken) => `${n(taken)}명 중 ${n(people)}명`,
  };
}

/** The words in whichever of the two languages the browser lists first. */
export const preferred = () => (locales[0]?.startsWith("ko") ? korean() : english());
