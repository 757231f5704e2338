// @ts-check
// Everything that a voter reads, in Korean.

import { formats, timer } from "./formats.js";

/** @returns {import("./english.js").Words} */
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
    waiting: (people) => `대기 ${n(people)}명`,
    tookPart: (taken) => `${n(taken)}명 참여`,
    closes: (time) => `${format.deadline(time)} 마감`,
    ended: (time) => `${format.moment(time)} 종료`,

    opens: (time) => `${format.deadline(time)}에 시작합니다. 시간이 되면 새로고침 없이 바로 참여할 수 있습니다.`,
    opensIn(seconds) {
      const { days, rest } = timer(seconds);
      return `시작까지 ${days ? `${n(days)}일 ` : ""}${rest}`;
    },
    openNow: "시작되었습니다",

    closed: "이미 종료되어 참여할 수 없습니다.",
    closedSeated: "종료되었습니다. 참여 내역은 확정되어 더 이상 바꿀 수 없습니다.",
    closedWaiting: "종료되었습니다. 주최자가 자리를 비우는 경우에 대비해 대기 순번은 유지됩니다.",
    settled: "일정이 확정되어 더 이상 응답을 바꿀 수 없습니다.",
    full: "정원이 모두 차서 마감되었습니다.",
    fullSeated: "정원이 모두 찼습니다. 내 자리는 확정되어 더 이상 바꿀 수 없습니다.",
    fullForNow: "지금은 남은 자리가 없습니다. 자리가 나면 여기에서 참여할 수 있습니다.",
    optionsFull: "지금은 모든 항목이 마감되었습니다. 자리가 나면 여기에서 참여할 수 있습니다.",
    listOpen: "정원이 모두 찼습니다. 자리가 나면 대기 순서대로 배정됩니다.",
    listFull: "정원과 대기 인원이 모두 찼습니다.",
    finalSeated: "내 자리는 확정되어 변경하거나 취소할 수 없습니다.",
    finalAhead: "자리가 배정되면 변경하거나 취소할 수 없습니다.",
    viewOnly: "지금은 보기만 할 수 있습니다. 참여하려면 주최자에게 받은 개인 링크로 접속해 주세요.",
    forgetful: "이 브라우저에는 참여 정보를 저장할 수 없습니다. 새로고침하거나 창을 닫으면 내역을 다시 볼 수 없으니 " +
      "접수증을 따로 보관해 주세요.",
    offline: "연결이 끊겨 최신 현황이 아닐 수 있습니다. 다시 연결하는 중…",

    expired: {
      title: "만료된 링크입니다",
      text: "주최자에게 새 링크를 요청해 주세요. 이미 참여했다면 내역은 그대로 유지됩니다.",
    },
    wrongLink: {
      title: "올바르지 않은 링크입니다",
      text: "주소가 잘렸거나 다른 투표의 링크일 수 있습니다. 주소 전체를 복사했는지 확인하거나 주최자에게 새 링크를 요청해 주세요.",
    },
    needsLink: {
      title: "개인 링크가 필요합니다",
      text: "비공개이거나 존재하지 않는 투표입니다. 주최자에게 받은 링크로 접속해 주세요.",
    },
    missing: { title: "투표를 찾을 수 없습니다", text: "삭제되었을 수 있습니다. 주최자에게 링크를 확인해 주세요." },
    unreachable: { title: "연결할 수 없습니다", text: "인터넷 연결을 확인해 주세요. 자동으로 다시 시도합니다." },

    results: "결과",
    choose: (most) => (most === 1 ? "하나를 선택해 주세요" : `최대 ${n(most)}개까지 선택해 주세요`),
    votes: (votes) => `${n(votes)}표`,
    optionLeft: (left) => (left ? `${n(left)}자리 남음` : "마감"),
    yours: "내 선택",

    cast: { vote: "투표하기", signup: "신청하기", appointment: "가능한 시간 제출" },
    change: { vote: "선택 변경하기", signup: "", appointment: "변경 내용 저장" },
    joinList: "대기 신청하기",
    withdraw: "참여 취소",
    leaveList: "대기 취소",
    confirmWithdraw: {
      title: "참여를 취소할까요?",
      text: "취소한 자리를 다른 사람이 가져가면 다시 참여하지 못할 수 있습니다.",
      yes: "참여 취소",
      no: "유지하기",
    },
    confirmLeave: {
      title: "대기를 취소할까요?",
      text: "다시 신청하면 맨 뒤 순번을 받습니다.",
      yes: "대기 취소",
      no: "유지하기",
    },
    chooseFirst: "먼저 하나 이상 선택해 주세요.",
    tooMany: (most) => `최대 ${n(most)}개까지만 선택할 수 있습니다.`,
    nameFirst: "먼저 이름을 입력해 주세요.",
    unsaved: "변경한 내용을 아직 제출하지 않았습니다.",
    sending: "보내는 중…",
    retrying: "응답이 없어 다시 확인하고 있습니다. 중복으로 접수되지 않으니 창을 닫지 말고 기다려 주세요.",
    unknown: "처리되었는지 확인하지 못했습니다. 확인되는 대로 여기에 알려 드립니다.",
    lostNoSeat: "접수되지 않아 배정된 자리가 없습니다.",
    lost: "처리되지 않았습니다.",
    kept: "이전에 제출한 내용은 그대로 유지됩니다.",
    seated: "참여가 완료되었습니다.",
    joinedList: "대기 신청이 완료되었습니다.",
    changed: "변경 내용을 저장했습니다.",
    withdrawn: "참여를 취소했습니다.",
    leftList: "대기를 취소했습니다.",
    refused: {
      poll_full: "아쉽지만 방금 정원이 모두 찼습니다.",
      poll_closed: "아쉽지만 방금 종료되었습니다.",
      poll_not_open: "아직 시작 전입니다.",
      option_full: "아쉽지만 선택한 항목이 방금 마감되었습니다.",
      ballot_final: "배정된 자리는 변경하거나 취소할 수 없습니다.",
      voter_revoked: "주최자가 참여를 취소하여 더 이상 참여할 수 없습니다.",
      poll_replaced: "주최자가 투표를 새로 만들어 접수되지 않았습니다.",
      guest_limit: "같은 네트워크에서 참여한 사람이 너무 많습니다. 모바일 데이터 등 다른 네트워크를 이용하거나 " +
        "주최자에게 개인 링크를 요청해 주세요.",
    },
    listJustFilled: "아쉽지만 방금 대기 인원까지 모두 찼습니다.",
    tooLateToChange: "정원이 차서 마감되었으므로 변경하거나 취소할 수 없습니다.",
    failed: "접수되지 않았습니다. 새로고침한 뒤 다시 시도해 주세요.",
    news: {
      promoted: "자리가 나서 참여가 확정되었습니다.",
      edited: "다른 기기나 탭에서 응답이 변경되었습니다. 내용을 확인한 뒤 저장해 주세요.",
      gone: "참여 내역이 더 이상 없습니다. 다른 기기에서 취소했거나 주최자가 삭제했습니다.",
      replaced: "주최자가 투표를 새로 만들었습니다. 내용을 다시 확인한 뒤 참여해 주세요.",
    },

    place: (position) => `내 대기 순번: ${position > 100 ? "약 " : ""}${n(position)}번`,
    code: "내 코드",
    codeComing: "코드를 준비하고 있습니다. 준비되면 여기에 표시됩니다.",
    copy: "복사",
    copied: "복사됨",
    selected: "선택됨",

    receipt: "접수증",
    waitingReceipt: "대기 접수증",
    receiptNumber: "접수 번호",
    voter: "참여자",
    name: "이름",
    choices: "선택",
    castAt: "접수 시각",
    updatedAt: "변경 시각",
    keepLink: "이 링크로 다시 접속하면 내역을 볼 수 있습니다. 링크만 있으면 누구나 내 이름으로 참여할 수 있으니 공유하지 마세요.",
    keepBrowser: "이 브라우저에서 같은 링크로 접속하면 내역을 볼 수 있습니다. 다른 브라우저에서는 볼 수 없습니다.",

    yourName: "이름",
    nameHelp: "이 페이지를 보는 모든 사람에게 표시됩니다.",
    pickTimes: "언제 가능하신가요?",
    everyonesTimes: "시간대별 가능 인원",
    zone: (zone) => `내 시간대(${zone}) 기준입니다.`,
    mouseHint: "가능한 시간을 드래그해 주세요. 키보드로는 방향키로 이동, 스페이스로 선택, Shift+방향키로 범위를 선택합니다.",
    touchHint: "가능한 시간을 눌러 주세요. 길게 누른 채 끌면 여러 칸을 선택할 수 있습니다.",
    whoHint: "시간을 가리키거나 누르면 가능한 사람이 표시됩니다.",
    earlier: "이전 날짜",
    later: "다음 날짜",
    shownDays: "표시할 날짜",
    slots: (slots) => `${n(slots)}칸`,
    available: (people) => `${n(people)}명 가능`,
    names: (names, people) => names.join(", ") + (people > names.length ? ` 외 ${n(people - names.length)}명` : ""),
    fewer: "적음",
    more: "가능 인원 많음",
    bestTimes: (minutes) => `추천 시간 (${minutes % 60 ? `${n(minutes)}분` : `${n(minutes / 60)}시간`} 기준)`,
    noBestTimes: "아직 모일 수 있는 시간이 없습니다.",
    outOf: (people, taken) => `${n(taken)}명 중 ${n(people)}명`,
    chosenTime: "확정된 일정",
    addToCalendar: "캘린더에 추가",
    noCalendar: "캘린더 파일을 받지 못했습니다. 다시 시도해 주세요.",
  };
}
